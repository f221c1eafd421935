/* Locking and sleeping on bare futexes, so that a tracer of pthread calls sees none of it. */
#ifndef SIMGPU_LOCK_H
#define SIMGPU_LOCK_H

#include <stdatomic.h>
#include <stdint.h>

/* First come, first served: the polling thread relocks at once and would starve the others. */
struct lock {
    atomic_uint next_ticket;
    atomic_uint serving;
};

void lock_acquire(struct lock *lock);
void lock_release(struct lock *lock);

/* Sleeps while *word is `expected`, at most timeout_ns (or CLOCK_NEVER). May return early. */
void futex_wait(atomic_uint *word, unsigned expected, uint64_t timeout_ns);
void futex_wake_all(atomic_uint *word);

#endif
