/* Makes each call that can wait, with the main thread waiting and another in its way. */
#include <errno.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "tests/apps/unusual/scene.h"

#define HOLD_US 5000
#define NS_PER_SECOND 1000000000
#define LENGTH_OF(array) (sizeof(array) / sizeof *(array))

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_cond_t cond = PTHREAD_COND_INITIALIZER;
static pthread_spinlock_t spin;
static pthread_barrier_t barrier;
static sem_t semaphore;
static pthread_t holder;

static _Atomic pid_t holder_tid;
static _Atomic bool calling;
static _Atomic bool returned;

enum obstacle { MUTEX, WRITER, READER, SPIN, SIGNAL, BROADCAST, BARRIER, SEMAPHORE, THREAD };

/* X(function, what is in its way, arguments) */
#define CALLS(X)                                                                                   \
    X(pthread_mutex_lock, MUTEX, &mutex)                                                           \
    X(pthread_mutex_timedlock, MUTEX, &mutex, deadline)                                            \
    X(pthread_mutex_clocklock, MUTEX, &mutex, clock, deadline)                                     \
    X(pthread_rwlock_rdlock, WRITER, &rwlock)                                                      \
    X(pthread_rwlock_timedrdlock, WRITER, &rwlock, deadline)                                       \
    X(pthread_rwlock_clockrdlock, WRITER, &rwlock, clock, deadline)                                \
    X(pthread_rwlock_wrlock, READER, &rwlock)                                                      \
    X(pthread_rwlock_timedwrlock, READER, &rwlock, deadline)                                       \
    X(pthread_rwlock_clockwrlock, WRITER, &rwlock, clock, deadline)                                \
    X(pthread_spin_lock, SPIN, &spin)                                                              \
    X(pthread_cond_wait, SIGNAL, &cond, &mutex)                                                    \
    X(pthread_cond_timedwait, BROADCAST, &cond, &mutex, deadline)                                  \
    X(pthread_cond_clockwait, SIGNAL, &cond, &mutex, clock, deadline)                              \
    X(pthread_barrier_wait, BARRIER, &barrier)                                                     \
    X(sem_wait, SEMAPHORE, &semaphore)                                                             \
    X(sem_timedwait, SEMAPHORE, &semaphore, deadline)                                              \
    X(sem_clockwait, SEMAPHORE, &semaphore, clock, deadline)                                       \
    X(pthread_join, THREAD, holder, NULL)                                                          \
    X(pthread_timedjoin_np, THREAD, holder, NULL, deadline)                                        \
    X(pthread_clockjoin_np, THREAD, holder, NULL, clock, deadline)

#define X(function, obstacle, ...)                                                                 \
    static int call_##function(clockid_t clock, const struct timespec *deadline)                   \
    {                                                                                              \
        (void)clock;                                                                               \
        (void)deadline;                                                                            \
        return function(__VA_ARGS__);                                                              \
    }
CALLS(X)
#undef X

static const struct call {
    const char *name;
    enum obstacle obstacle;
    int (*make)(clockid_t clock, const struct timespec *deadline);
} calls[] = {
#define X(function, obstacle, ...) {#function, obstacle, call_##function},
    CALLS(X)
#undef X
};

static const struct object {
    const volatile void *address;
    size_t size;
} objects[] = {
    [MUTEX] = {&mutex, sizeof mutex},
    [WRITER] = {&rwlock, sizeof rwlock},
    [READER] = {&rwlock, sizeof rwlock},
    [SPIN] = {&spin, sizeof spin},
    [SIGNAL] = {&cond, sizeof cond},
    [BROADCAST] = {&cond, sizeof cond},
    [BARRIER] = {&barrier, sizeof barrier},
    [SEMAPHORE] = {&semaphore, sizeof semaphore},
    [THREAD] = {NULL, 0},
};

enum plot { RELEASED, KEPT, FREE };

struct attempt {
    const struct call *call;
    enum plot plot;
    clockid_t clock;
    const struct timespec *deadline;
};

static void hold(enum obstacle obstacle)
{
    if (obstacle == MUTEX)
        pthread_mutex_lock(&mutex);
    else if (obstacle == WRITER)
        pthread_rwlock_wrlock(&rwlock);
    else if (obstacle == READER)
        pthread_rwlock_rdlock(&rwlock);
    else if (obstacle == SPIN)
        pthread_spin_lock(&spin);
}

static void release(enum obstacle obstacle)
{
    if (obstacle == MUTEX)
        pthread_mutex_unlock(&mutex);
    else if (obstacle == WRITER || obstacle == READER)
        pthread_rwlock_unlock(&rwlock);
    else if (obstacle == SPIN)
        pthread_spin_unlock(&spin);
    else if (obstacle == SIGNAL)
        pthread_cond_signal(&cond);
    else if (obstacle == BROADCAST)
        pthread_cond_broadcast(&cond);
    else if (obstacle == BARRIER)
        pthread_barrier_wait(&barrier);
    else if (obstacle == SEMAPHORE)
        sem_post(&semaphore);
}

static uint64_t digest(struct object object)
{
    uint64_t sum = 0;

    for (size_t i = 0; i < object.size; i++)
        sum = sum * 131 + ((const volatile uint8_t *)object.address)[i];
    return sum;
}

static bool main_thread_sleeps(void)
{
    FILE *file = fopen("/proc/self/stat", "r");
    char state = 0;

    REQUIRE(file && fscanf(file, "%*s %*s %c", &state) == 1);
    fclose(file);
    return state == 'S';
}

/* A waiter changes the lock's bytes only once it is inside glibc's own function. */
static void *obstruct(void *argument)
{
    const struct attempt *attempt = argument;
    struct object object = objects[attempt->call->obstacle];

    hold(attempt->call->obstacle);

    uint64_t untouched = digest(object);

    holder_tid = gettid();
    if (attempt->plot == KEPT) {
        while (!returned)
            usleep(100);
    } else {
        while (!calling || (object.size ? digest(object) == untouched : !main_thread_sleeps()))
            usleep(100);
        usleep(HOLD_US);
    }
    release(attempt->call->obstacle);
    return NULL;
}

static int64_t now_ns(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

struct outcome {
    int result;
    int error;
    int64_t elapsed_ns;
};

static struct outcome play(struct attempt attempt)
{
    enum obstacle obstacle = attempt.call->obstacle;
    bool is_cond = objects[obstacle].address == &cond;
    struct outcome outcome;

    holder_tid = calling = returned = 0;
    pthread_spin_init(&spin, PTHREAD_PROCESS_PRIVATE);
    pthread_barrier_init(&barrier, NULL, 2);
    sem_init(&semaphore, 0, attempt.plot == FREE);
    if (attempt.plot != FREE)
        holder = start_thread(obstruct, &attempt);
    while (attempt.plot != FREE && !holder_tid)
        usleep(100);
    if (is_cond)
        hold(MUTEX);
    calling = true;

    int64_t start_ns = now_ns(CLOCK_BOOTTIME);

    errno = EDOM;
    outcome.result = attempt.call->make(attempt.clock, attempt.deadline);
    outcome.error = errno;
    outcome.elapsed_ns = now_ns(CLOCK_BOOTTIME) - start_ns;
    returned = true;
    if (is_cond)
        release(MUTEX);
    else if (outcome.result == 0 && obstacle <= SPIN)
        release(obstacle);
    /* This way of joining is not traced. */
    if (attempt.plot != FREE && (obstacle != THREAD || outcome.result != 0)) {
        while (pthread_tryjoin_np(holder, NULL) == EBUSY)
            usleep(100);
    }
    return outcome;
}

static bool takes_deadline(const struct call *call)
{
    return strstr(call->name, "timed") || strstr(call->name, "clock");
}

/* Prints a line of JSON for each call. */
static void play_each(enum plot plot, int64_t patience_ns)
{
    for (const struct call *call = calls; call < calls + LENGTH_OF(calls); call++) {
        if (plot == KEPT && !takes_deadline(call))
            continue;

        clockid_t clock = strstr(call->name, "clock") ? CLOCK_MONOTONIC : CLOCK_REALTIME;
        int64_t until_ns = now_ns(clock) + patience_ns;
        struct timespec deadline = {until_ns / NS_PER_SECOND, until_ns % NS_PER_SECOND};
        struct outcome outcome = play((struct attempt){call, plot, clock, &deadline});

        printf("{\"op\": \"%s\", \"address\": %ju, \"other\": %d, \"owns\": %d, \"result\": %d, "
               "\"errno\": %d, \"elapsed_ns\": %jd}\n",
               call->name,
               (uintmax_t)(call->obstacle == THREAD ? holder
                                                    : (uintptr_t)objects[call->obstacle].address),
               holder_tid,
               call->obstacle == MUTEX || call->obstacle == WRITER || call->obstacle == THREAD,
               outcome.result, outcome.error, (intmax_t)outcome.elapsed_ns);
    }
}

static void be_woken(unsigned rounds)
{
    while (rounds-- > 0)
        play_each(RELEASED, INT64_C(1000) * NS_PER_SECOND);
}

static void time_out(unsigned after_ms)
{
    play_each(KEPT, after_ms * INT64_C(1000000));
}

static void report(struct attempt attempt)
{
    struct outcome outcome = play(attempt);

    printf("%s %d %d: %d %d\n", attempt.call->name, attempt.plot, attempt.clock, outcome.result,
           outcome.error);
}

static void try_deadlines(const struct call *call, clockid_t clock)
{
    static const struct timespec odd[] = {{0, 0}, {-1, 0}, {0, -1}, {0, NS_PER_SECOND}};
    bool is_lock = call->obstacle <= READER;
    bool clock_is_bad = strstr(call->name, "clock") && clock != CLOCK_MONOTONIC;

    for (size_t i = 0; i < LENGTH_OF(odd); i++) {
        /* Given such a time, a join spins until the thread ends. */
        if (call->obstacle != THREAD || odd[i].tv_nsec == 0)
            report((struct attempt){call, KEPT, clock, &odd[i]});
        if (is_lock || call->obstacle == SEMAPHORE)
            report((struct attempt){call, FREE, clock, &odd[i]});
    }
    /* In the other cases glibc itself would crash. */
    if (is_lock || (call->obstacle == SEMAPHORE && clock_is_bad))
        report((struct attempt){call, FREE, clock, NULL});
    if ((is_lock || call->obstacle == THREAD) && !clock_is_bad)
        report((struct attempt){call, RELEASED, clock, NULL});
}

static void use_odd_deadlines(unsigned unused)
{
    (void)unused;
    for (const struct call *call = calls; call < calls + LENGTH_OF(calls); call++) {
        if (takes_deadline(call))
            try_deadlines(call, CLOCK_MONOTONIC);
        if (strstr(call->name, "clock"))
            try_deadlines(call, CLOCK_PROCESS_CPUTIME_ID);
    }
}

const struct scene scenes[] = {
    {"woken", be_woken},
    {"timeouts", time_out},
    {"deadlines", use_odd_deadlines},
    {NULL, NULL},
};
