/* One wait for a global mutex, between lines that the tests find by their comments. */
#include <pthread.h>
#include <unistd.h>

int main(void);

static pthread_mutex_t global_lock = PTHREAD_MUTEX_INITIALIZER;

static void *wait_here(void *unused)
{
    pthread_mutex_lock(&global_lock); /* the site */
    pthread_mutex_unlock(&global_lock);
    return unused;
}

int main(void)
{
    pthread_t waiter;

    pthread_mutex_lock(&global_lock);
    pthread_create(&waiter, NULL, wait_here, NULL);
    while (__atomic_load_n(&global_lock.__data.__lock, __ATOMIC_RELAXED) < 2)
        usleep(100);
    usleep(1000);
    pthread_mutex_unlock(&global_lock); /* the holder's site */
    return pthread_join(waiter, NULL);
}
