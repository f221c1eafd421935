/* A library whose constructor, which has the loader's lock, waits for another thread's calls. */
#include <pthread.h>

#include "tests/apps/capture/hip.h"

void roctxMarkA(const char *name);

static void *work(void *unused)
{
    roctxMarkA("loading");
    hipDeviceSynchronize();
    return unused;
}

__attribute__((constructor)) static void await_work(void)
{
    pthread_t thread;

    if (pthread_create(&thread, NULL, work, NULL) == 0)
        pthread_join(thread, NULL);
}
