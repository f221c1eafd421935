/* Linked without libc, this gets glibc's oldest condition variables, which are pointers. */
#include <pthread.h>

int main(void)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    static pthread_cond_t cond;

    pthread_cond_init(&cond, NULL);
    pthread_mutex_lock(&mutex);
    pthread_cond_timedwait(&cond, &mutex, &(struct timespec){0, 0});
    pthread_mutex_unlock(&mutex);
    pthread_cond_signal(&cond);
    pthread_cond_broadcast(&cond);
    return pthread_cond_destroy(&cond);
}
