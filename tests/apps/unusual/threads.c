/* Threads that are many, small, cancelled or interrupted. */
#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "tests/apps/unusual/scene.h"

static pthread_barrier_t everyone;
static atomic_uint planted;

static void short_lived(unsigned count)
{
    for (unsigned i = 0; i < count / 4; i++)
        run_threads(4, plant_one, NULL);
}

static void *plant_around_barrier(void *unused)
{
    plant(1);
    pthread_barrier_wait(&everyone);
    return plant_one(unused);
}

/* On the smallest stacks that there are. */
static void all_alive(unsigned count)
{
    pthread_attr_t small;

    pthread_attr_init(&small);
    REQUIRE(pthread_attr_setstacksize(&small, PTHREAD_STACK_MIN) == 0);
    REQUIRE(pthread_setattr_default_np(&small) == 0);
    pthread_barrier_init(&everyone, NULL, count);
    run_threads(count, plant_around_barrier, NULL);
}

/* Locking is no cancellation point, not even the first time. */
static void *plant_while_cancelled(void *unused)
{
    pthread_cleanup_push((void (*)(void *))(void (*)(void))plant_one, NULL);
    pthread_cancel(pthread_self());
    plant(1000);
    planted++;
    pthread_testcancel();
    pthread_cleanup_pop(false);
    return unused;
}

static void cancel_deferred(unsigned count)
{
    for (unsigned i = 0; i < count; i++)
        REQUIRE(join_thread(start_thread(plant_while_cancelled, NULL)) == PTHREAD_CANCELED);
    REQUIRE(planted == count);
}

static void *wait_for_ever(void *mutex)
{
    pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
    pthread_mutex_lock(mutex);
    return NULL;
}

static void cancel_waiters(unsigned count)
{
    for (unsigned i = 0; i < count; i++) {
        pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

        pthread_mutex_lock(&mutex);

        pthread_t waiter = start_thread(wait_for_ever, &mutex);

        /* glibc sets the lock word to 2 when a waiter goes to sleep. */
        while (__atomic_load_n(&mutex.__data.__lock, __ATOMIC_RELAXED) != 2)
            usleep(100);
        pthread_cancel(waiter);
        REQUIRE(join_thread(waiter) == PTHREAD_CANCELED);
    }
}

static void plant_in_handler(int signal_number)
{
    (void)signal_number;
    plant(1);
    planted++;
}

/* Prints how many events there were. */
static void interrupted(unsigned count)
{
    unsigned own = 0;

    set_timer(plant_in_handler);
    for (; planted < count; own++) {
        for (volatile int pause = 0; pause < 1000; pause++)
            continue;
        plant(1);
    }
    set_timer(NULL);
    printf("%u\n", own + planted);
}

/* A signal that every thread of the program blocks must stay pending, not go to a tracer's. */
static void await_signal(unsigned count)
{
    sigset_t signals;
    int received;

    run_threads(count, plant_one, NULL);
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    kill(getpid(), SIGTERM);
    REQUIRE(sigwait(&signals, &received) == 0);
}

static void *outlive_main(void *main_thread)
{
    join_thread((pthread_t)main_thread);
    run_threads(1, plant_one, NULL);
    puts("outlived");
    return NULL;
}

static void leave_main(unsigned count)
{
    plant(count - 1);
    start_thread(outlive_main, (void *)pthread_self());
    pthread_exit(NULL);
}

static void *allocate(void *unused)
{
    for (size_t size = 1; size < 4 << 20; size += size / 8 + 1) {
        void *volatile block = malloc(size);

        free(block);
    }
    return plant_one(unused);
}

static void allocate_in_threads(unsigned count)
{
    run_threads(count, allocate, NULL);
}

static void allocate_and_fork(unsigned count)
{
    allocate_in_threads(count);
    join_child(start_child(allocate_in_threads, count));
}

const struct scene scenes[] = {
    {"short", short_lived},
    {"live", all_alive},
    {"cancel", cancel_deferred},
    {"cancel-waiters", cancel_waiters},
    {"timer", interrupted},
    {"sigwait", await_signal},
    {"leave-main", leave_main},
    {"allocate", allocate_and_fork},
    {0},
};
