/* Locks in awkward circumstances, and threads that are named in every way. */
#include <errno.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "tests/apps/unusual/scene.h"

static const struct timespec long_ago;
static sem_t semaphore;

static void lock_before_libc_starts(void)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

    pthread_mutex_lock(&mutex);
    pthread_mutex_unlock(&mutex);
}

__attribute__((used, section(".preinit_array"))) static void (*const preinit)(void) =
    lock_before_libc_starts;

static void make_refused_calls(unsigned unused)
{
    pthread_mutex_t mutex = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
    pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
    pthread_cond_t cond = PTHREAD_COND_INITIALIZER;

    (void)unused;
    REQUIRE(pthread_cond_wait(&cond, &mutex) == EPERM);
    REQUIRE(pthread_mutex_lock(&mutex) == 0);
    REQUIRE(pthread_mutex_lock(&mutex) == EDEADLK);
    REQUIRE(pthread_cond_timedwait(&cond, &mutex, &(struct timespec){0, -1}) == EINVAL);
    REQUIRE(pthread_rwlock_wrlock(&rwlock) == 0);
    REQUIRE(pthread_rwlock_rdlock(&rwlock) == EDEADLK);
    REQUIRE(pthread_join(pthread_self(), NULL) == EDEADLK);
}

static void *take_while_cancelled(void *variant)
{
    pthread_cancel(pthread_self());
    if (*(int *)variant == 0)
        sem_wait(&semaphore);
    else if (*(int *)variant == 1)
        sem_timedwait(&semaphore, &long_ago);
    else if (*(int *)variant == 2)
        sem_timedwait(&semaphore, &(struct timespec){0, -1});
    else
        sem_clockwait(&semaphore, CLOCK_MONOTONIC, &long_ago);
    return NULL;
}

static void cancel_takers(unsigned unused)
{
    (void)unused;
    for (int variant = 0; variant < 4; variant++) {
        sem_init(&semaphore, 0, 1);

        void *result = join_thread(start_thread(take_while_cancelled, &variant));

        printf("%d %d\n", result == PTHREAD_CANCELED, sem_trywait(&semaphore));
    }
}

static void post(int signal)
{
    (void)signal;
    sem_post(&semaphore);
}

static void wait_for_handler(unsigned count)
{
    sem_init(&semaphore, 0, 0);
    set_timer(post);
    while (count > 0) {
        if (sem_wait(&semaphore) == 0)
            count--;
        else
            REQUIRE(errno == EINTR);
    }
    set_timer(NULL);
}

static pthread_barrier_t *shared_barrier;

static void meet(unsigned count)
{
    while (count-- > 0)
        pthread_barrier_wait(shared_barrier);
}

static void meet_child(unsigned count)
{
    pthread_barrierattr_t shared;

    shared_barrier = mmap(NULL, sizeof *shared_barrier, PROT_READ | PROT_WRITE,
                          MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pthread_barrierattr_init(&shared);
    pthread_barrierattr_setpshared(&shared, PTHREAD_PROCESS_SHARED);
    REQUIRE(pthread_barrier_init(shared_barrier, &shared, 2) == 0);

    pid_t child = start_child(meet, count);

    meet(count);
    join_child(child);
}

struct naming {
    const char *name;
    enum { BY_ITSELF, BY_PRCTL, BY_ANOTHER } how;
    bool after_event;
    _Atomic bool ready;
    _Atomic bool named;
};

static void *be_named(void *argument)
{
    struct naming *naming = argument;

    printf("%d %s\n", gettid(), naming->name);
    plant(naming->after_event);
    if (naming->how == BY_ITSELF)
        REQUIRE(pthread_setname_np(pthread_self(), naming->name) == 0);
    else if (naming->how == BY_PRCTL)
        REQUIRE(prctl(PR_SET_NAME, naming->name) == 0);
    naming->ready = true;
    while (!naming->named)
        usleep(100);
    REQUIRE(pthread_setname_np(pthread_self(), "too long, and so refused") == ERANGE);
    plant(!naming->after_event);
    return NULL;
}

static void name_threads(unsigned unused)
{
    static struct naming namings[] = {
        {.name = "first of all", .how = BY_ANOTHER},
        {.name = "itself, before", .how = BY_ITSELF},
        {.name = "itself, after", .how = BY_ITSELF, .after_event = true},
        {.name = "prctl, before", .how = BY_PRCTL},
        {.name = "prctl, after, and cut short", .how = BY_PRCTL, .after_event = true},
        {.name = "another, before", .how = BY_ANOTHER},
        {.name = "another, after", .how = BY_ANOTHER, .after_event = true},
    };

    (void)unused;
    for (size_t i = 0; i < sizeof namings / sizeof *namings; i++) {
        pthread_t thread = start_thread(be_named, &namings[i]);

        while (!namings[i].ready)
            usleep(100);
        if (namings[i].how == BY_ANOTHER)
            REQUIRE(pthread_setname_np(thread, namings[i].name) == 0);
        namings[i].named = true;
        join_thread(thread);
    }
}

const struct scene scenes[] = {
    {"plain", plant},
    {"refused", make_refused_calls},
    {"cancel", cancel_takers},
    {"handler", wait_for_handler},
    {"shared", meet_child},
    {"names", name_threads},
    {NULL, NULL},
};
