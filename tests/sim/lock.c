#include "tests/sim/lock.h"

#include <limits.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tests/sim/clock.h"

void futex_wait(atomic_uint *word, unsigned expected, uint64_t timeout_ns)
{
    struct timespec timeout = clock_timespec(timeout_ns);

    syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, expected,
            timeout_ns == CLOCK_NEVER ? NULL : &timeout);
}

void futex_wake_all(atomic_uint *word)
{
    syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, INT_MAX);
}

void lock_acquire(struct lock *lock)
{
    unsigned ticket = atomic_fetch_add(&lock->next_ticket, 1);
    unsigned serving;

    while ((serving = atomic_load(&lock->serving)) != ticket)
        futex_wait(&lock->serving, serving, CLOCK_NEVER);
}

void lock_release(struct lock *lock)
{
    unsigned serving = atomic_fetch_add(&lock->serving, 1) + 1;

    if (atomic_load(&lock->next_ticket) != serving)
        futex_wake_all(&lock->serving);
}
