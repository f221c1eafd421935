/* Loads each library in turn, calls its `main`, and unloads it; all after the main thread's end. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>

static pthread_t main_thread;

static void *load_each(void *paths)
{
    pthread_join(main_thread, NULL);
    for (char **path = paths; *path; path++) {
        void *library = dlopen(*path, RTLD_NOW);

        if (!library || ((int (*)(void))dlsym(library, "main"))() != 0 || dlclose(library) != 0)
            abort();
    }
    return NULL;
}

int main(int count, char **arguments)
{
    pthread_t loader;

    (void)count;
    main_thread = pthread_self();
    pthread_create(&loader, NULL, load_each, arguments + 1);
    pthread_exit(NULL);
}
