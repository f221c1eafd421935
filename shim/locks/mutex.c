/* pthread mutexes. A lock is tried first, so that only real waits are timed. */
#include <dlfcn.h>
#include <errno.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "shim/locks/glibc.h"
#include "shim/next.h"
#include "shim/settings.h"
#include "shim/span.h"

#define LOCK_WORDS SPAN_WORDS(lock_payload)
#define HOLDER_SPINS 16
#define CEILING_LOCK_BITS 0x7ffff

DECLARE_NEXT(pthread_mutex_timedlock)
DECLARE_NEXT(pthread_mutex_clocklock)

/* An allocator locks while it starts up, when dlsym could call back into it. */
static int (*next_lock)(pthread_mutex_t *) = glibc_mutex_lock;
static int (*next_trylock)(pthread_mutex_t *) = glibc_mutex_trylock;
static int (*next_unlock)(pthread_mutex_t *) = glibc_mutex_unlock;

__attribute__((constructor)) static void find_next_mutex_functions(void)
{
    next_lock = (__typeof__(next_lock))dlsym(RTLD_NEXT, "pthread_mutex_lock");
    next_trylock = (__typeof__(next_trylock))dlsym(RTLD_NEXT, "pthread_mutex_trylock");
    next_unlock = (__typeof__(next_unlock))dlsym(RTLD_NEXT, "pthread_mutex_unlock");
}

struct attempt {
    enum lock_operation operation;
    pthread_mutex_t *mutex;
    clockid_t clock;
    const struct timespec *deadline;
};

INLINE bool records_only_waits(void)
{
    return atomic_load_explicit(&settings.locks, memory_order_relaxed) == LOCKS_CONTENDED;
}

static bool records_everything(void)
{
    if (unlikely(settings.locks == LOCKS_UNDECIDED))
        settings_load();
    return settings.locks == LOCKS_ALL;
}

static int perform(const struct attempt *attempt)
{
    switch (attempt->operation) {
    case LOCK_pthread_mutex_timedlock:
        return NEXT(pthread_mutex_timedlock)(attempt->mutex, attempt->deadline);
    case LOCK_pthread_mutex_clocklock:
        return NEXT(pthread_mutex_clocklock)(attempt->mutex, attempt->clock, attempt->deadline);
    case LOCK_pthread_mutex_trylock:
        return next_trylock(attempt->mutex);
    case LOCK_pthread_mutex_unlock:
        return next_unlock(attempt->mutex);
    default:
        return next_lock(attempt->mutex);
    }
}

/* glibc writes the holder a few instructions after it takes the lock. */
static uint32_t find_holder(const pthread_mutex_t *mutex)
{
    for (int spin = 0; spin < HOLDER_SPINS && mutex_lock_word(mutex) != 0; spin++) {
        uint32_t holder = mutex_holder(mutex);

        if (holder != 0)
            return holder;
        __builtin_ia32_pause();
    }
    return 0;
}

INLINE struct span begin(union record *record, const struct attempt *attempt, bool contended)
{
    record->span.lock = (struct lock_payload){
        .address = (uintptr_t)attempt->mutex,
        .holder_tid = contended ? find_holder(attempt->mutex) : 0,
        .contended = contended,
    };
    return span_begin(record, RECORD_LOCK, attempt->operation, LOCK_WORDS);
}

INLINE int end(struct span span, union record *record, int result)
{
    record->span.lock.result = (int16_t)result;
    span_end(span, record, LOCK_WORDS);
    return result;
}

static __attribute__((noinline)) int record_wait(const struct attempt *attempt)
{
    union record record;
    struct span span = begin(&record, attempt, true);

    return end(span, &record, perform(attempt));
}

/* Records a lock that is free, or a trylock, whatever comes of it. */
static int record_try(const struct attempt *attempt)
{
    union record record;
    struct span span = begin(&record, attempt, false);
    int result = next_trylock(attempt->mutex);

    if (result == EBUSY && attempt->operation != LOCK_pthread_mutex_trylock) {
        span_cancel(span);
        return record_wait(attempt);
    }
    if (result == EBUSY) {
        record.span.lock.contended = true;
        record.span.lock.holder_tid = find_holder(attempt->mutex);
    }
    return end(span, &record, result);
}

static bool is_held(const pthread_mutex_t *mutex)
{
    uint32_t word = mutex_lock_word(mutex);
    uint32_t mask = mutex->__data.__kind & MUTEX_HAS_CEILING ? CEILING_LOCK_BITS : FUTEX_TID_MASK;

    return (word & mask) != 0;
}

/* Not span_tid, which would open a session for a process that may never have an event. */
static bool is_held_by_caller(const pthread_mutex_t *mutex)
{
    return mutex_holder(mutex) ==
           (self.writer->stream ? self.writer->tid : (uint32_t)syscall(SYS_gettid));
}

/* With no try to go by, a wait shows in the lock word: before, or as a waiters bit after. */
static int lock_exotic(const struct attempt *attempt)
{
    union record record;
    bool held = is_held(attempt->mutex);

    if (held && !is_held_by_caller(attempt->mutex))
        return record_wait(attempt);
    if (!records_everything() && !session.open)
        return perform(attempt);

    struct span span = begin(&record, attempt, false);
    int result = perform(attempt);

    record.span.lock.contended =
        result == ETIMEDOUT ||
        (result == 0 && !held && mutex_lock_word(attempt->mutex) & FUTEX_WAITERS &&
         !(attempt->mutex->__data.__kind & MUTEX_HAS_CEILING));
    if (record.span.lock.contended || records_everything())
        return end(span, &record, result);
    span_cancel(span);
    return result;
}

static __attribute__((noinline)) int lock_slowly(const struct attempt *attempt)
{
    if (mutex_is_exotic(attempt->mutex))
        return lock_exotic(attempt);
    if (records_everything())
        return record_try(attempt);

    int result = next_trylock(attempt->mutex);

    return result == EBUSY ? record_wait(attempt) : result;
}

EXPORT int pthread_mutex_lock(pthread_mutex_t *mutex)
{
    if (unlikely(!records_only_waits() || mutex_is_exotic(mutex)))
        return lock_slowly(&(struct attempt){LOCK_pthread_mutex_lock, mutex, 0, NULL});

    int result = next_trylock(mutex);

    if (likely(result != EBUSY))
        return result;
    return record_wait(&(struct attempt){LOCK_pthread_mutex_lock, mutex, 0, NULL});
}

EXPORT int pthread_mutex_timedlock(pthread_mutex_t *restrict mutex,
                                   const struct timespec *restrict deadline)
{
    return lock_slowly(&(struct attempt){LOCK_pthread_mutex_timedlock, mutex, 0, deadline});
}

EXPORT int pthread_mutex_clocklock(pthread_mutex_t *restrict mutex, clockid_t clock,
                                   const struct timespec *restrict deadline)
{
    struct attempt attempt = {LOCK_pthread_mutex_clocklock, mutex, clock, deadline};

    /* glibc rejects any other clock, even when the mutex is free. */
    if (clock != CLOCK_REALTIME && clock != CLOCK_MONOTONIC)
        return perform(&attempt);
    return lock_slowly(&attempt);
}

EXPORT int pthread_mutex_trylock(pthread_mutex_t *mutex)
{
    if (likely(records_only_waits()) || !records_everything())
        return next_trylock(mutex);
    return record_try(&(struct attempt){LOCK_pthread_mutex_trylock, mutex, 0, NULL});
}

static __attribute__((noinline)) int record_unlock(pthread_mutex_t *mutex)
{
    union record record;
    struct span span =
        begin(&record, &(struct attempt){LOCK_pthread_mutex_unlock, mutex, 0, NULL}, false);

    return end(span, &record, next_unlock(mutex));
}

EXPORT int pthread_mutex_unlock(pthread_mutex_t *mutex)
{
    if (likely(records_only_waits()) || !records_everything())
        return next_unlock(mutex);
    return record_unlock(mutex);
}
