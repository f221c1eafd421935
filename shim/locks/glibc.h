/* What the shim knows of glibc's threads and locks. Checked against glibc 2.36. */
#ifndef GTRACE_SHIM_LOCKS_GLIBC_H
#define GTRACE_SHIM_LOCKS_GLIBC_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* glibc's own functions, under old names that nobody interposes and that need no dlsym. */
int glibc_mutex_lock(pthread_mutex_t *mutex);
int glibc_mutex_trylock(pthread_mutex_t *mutex);
int glibc_mutex_unlock(pthread_mutex_t *mutex);
__asm__(".symver glibc_mutex_lock, __pthread_mutex_lock@GLIBC_2.2.5");
__asm__(".symver glibc_mutex_trylock, __pthread_mutex_trylock@GLIBC_2.2.5");
__asm__(".symver glibc_mutex_unlock, __pthread_mutex_unlock@GLIBC_2.2.5");

static inline uint32_t mutex_lock_word(const pthread_mutex_t *mutex)
{
    return (uint32_t)__atomic_load_n(&mutex->__data.__lock, __ATOMIC_RELAXED);
}

/* A plain mutex is 1 while nobody waits for it. */
static inline bool mutex_may_have_waiters(const pthread_mutex_t *mutex)
{
    return mutex_lock_word(mutex) > 1;
}

/* The holder's tid, or 0. */
static inline uint32_t mutex_holder(const pthread_mutex_t *mutex)
{
    int owner = __atomic_load_n(&mutex->__data.__owner, __ATOMIC_RELAXED);

    /* Values above any tid mark a robust mutex as inconsistent or unrecoverable. */
    return owner > 0 && owner < 1 << 30 ? (uint32_t)owner : 0;
}

enum { MUTEX_ROBUST = 16, MUTEX_INHERITS_PRIORITY = 32, MUTEX_HAS_CEILING = 64 };

/* A try is not a harmless prelude to locking these: it leaves an unrecoverable robust mutex
 * locked, for one. */
static inline bool mutex_is_exotic(const pthread_mutex_t *mutex)
{
    return mutex->__data.__kind & (MUTEX_ROBUST | MUTEX_INHERITS_PRIORITY | MUTEX_HAS_CEILING);
}

/* The tid of the thread that has it for writing, or 0. */
static inline uint32_t rwlock_writer(const pthread_rwlock_t *lock)
{
    return (uint32_t)__atomic_load_n(&lock->__data.__cur_writer, __ATOMIC_RELAXED);
}

/* A barrier begins with the number of arrivals so far, the round, and the number in a round. */
static inline bool barrier_lacks_only_one(const pthread_barrier_t *barrier)
{
    uint32_t words[3];

    memcpy(words, barrier, sizeof words);
    return words[2] != 0 && (words[0] + 1) % words[2] == 0;
}

/* 0 if the thread has ended. Its CPU clock's id is made from its tid, with no system call. */
static inline uint32_t thread_tid(pthread_t thread)
{
    clockid_t clock;

    return pthread_getcpuclockid(thread, &clock) == 0 ? (uint32_t)~clock >> 3 : 0;
}

#endif
