/* Every sort of mutex. COUNT is the sort: a type, plus any of the flags below. */
#include <errno.h>
#include <linux/futex.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tests/apps/unusual/scene.h"

enum { TYPE_MASK = 3, ROBUST = 4, INHERITS = 8, SHARED = 16 };

#define SHOW(call) printf("%s: %s\n", #call, strerror(call))

static const struct timespec long_ago = {1, 0};
static pthread_mutex_t *mutex;

static void create(unsigned sort)
{
    pthread_mutexattr_t attributes;

    mutex = mmap(NULL, sizeof(pthread_mutex_t), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
                 -1, 0);
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_settype(&attributes, (int)(sort & TYPE_MASK));
    if (sort & ROBUST)
        pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    if (sort & INHERITS)
        pthread_mutexattr_setprotocol(&attributes, PTHREAD_PRIO_INHERIT);
    if (sort & SHARED)
        pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    REQUIRE(mutex != MAP_FAILED && pthread_mutex_init(mutex, &attributes) == 0);
}

static void *try_while_held(void *unused)
{
    SHOW(pthread_mutex_trylock(mutex));
    SHOW(pthread_mutex_timedlock(mutex, &long_ago));
    SHOW(pthread_mutex_clocklock(mutex, CLOCK_MONOTONIC, &long_ago));
    SHOW(pthread_mutex_timedlock(mutex, &(struct timespec){1, -1}));
    return unused;
}

static void *die_holding(void *unused)
{
    SHOW(pthread_mutex_lock(mutex));
    return unused;
}

static void survive_dead_owners(void)
{
    run_threads(1, die_holding, NULL);
    SHOW(pthread_mutex_lock(mutex));
    SHOW(pthread_mutex_consistent(mutex));
    SHOW(pthread_mutex_unlock(mutex));
    run_threads(1, die_holding, NULL);
    SHOW(pthread_mutex_timedlock(mutex, &long_ago));
    SHOW(pthread_mutex_unlock(mutex));
    SHOW(pthread_mutex_lock(mutex));
    SHOW(pthread_mutex_lock(mutex));
}

/* Prints what each use and misuse returns. */
static void show_results(unsigned sort)
{
    create(sort);
    SHOW(pthread_mutex_clocklock(mutex, CLOCK_PROCESS_CPUTIME_ID, &long_ago));
    SHOW(pthread_mutex_timedlock(mutex, &long_ago));
    run_threads(1, try_while_held, NULL);
    if ((sort & TYPE_MASK) != PTHREAD_MUTEX_NORMAL) {
        SHOW(pthread_mutex_lock(mutex));
        SHOW(pthread_mutex_unlock(mutex));
    }
    SHOW(pthread_mutex_unlock(mutex));
    if (sort & ROBUST)
        survive_dead_owners();
}

static void wait_once(unsigned unused)
{
    (void)unused;
    REQUIRE(pthread_mutex_lock(mutex) == 0 && pthread_mutex_unlock(mutex) == 0);
}

static void *wait_in_thread(void *unused)
{
    wait_once(0);
    return unused;
}

static bool has_waiter(unsigned sort)
{
    unsigned word = (unsigned)__atomic_load_n(&mutex->__data.__lock, __ATOMIC_RELAXED);

    return sort & (ROBUST | INHERITS) ? word & FUTEX_WAITERS : word == 2;
}

static void relock_if_recursive(unsigned sort)
{
    if ((sort & TYPE_MASK) == PTHREAD_MUTEX_RECURSIVE)
        wait_once(0);
}

/* Exactly one lock waits: another process's if the mutex is shared, or else another thread's. */
static void contend(unsigned sort)
{
    create(sort);
    REQUIRE(pthread_mutex_lock(mutex) == 0);
    relock_if_recursive(sort);

    pid_t child = sort & SHARED ? start_child(wait_once, 0) : 0;
    pthread_t thread = child ? 0 : start_thread(wait_in_thread, NULL);

    while (!has_waiter(sort))
        usleep(100);
    relock_if_recursive(sort);
    pthread_mutex_unlock(mutex);
    if (child)
        join_child(child);
    else
        join_thread(thread);
    wait_once(0);
    printf("%d\n", getpid());
}

const struct scene scenes[] = {{"results", show_results}, {"contend", contend}, {0}};
