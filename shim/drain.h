/*
 * Keeps records flowing to the daemon. A thread of gtrace's does that in a process that has
 * threads anyway; a single-threaded process stays so, and drains as it records.
 */
#ifndef GTRACE_SHIM_DRAIN_H
#define GTRACE_SHIM_DRAIN_H

#include "shim/base.h"

struct drain_hints {
    _Atomic uint64_t due; /* the stamp after which to drain inline; never, if there is a thread */
    _Atomic bool dozing;  /* the thread is in a long sleep */
};

extern HIDDEN struct drain_hints drain_hints;

/* Allocates, so the caller must not be one that an allocator calls. Failure leaves the process
 * draining inline. */
void drain_start(void);

/* Returns, once the kernel no longer counts the thread, whether there was one. */
bool drain_stop(void);

/* For a forked child, which has no thread. */
void drain_forget_inherited(void);

void drain_wake(void);

/* There is work: ends a long sleep. */
INLINE void drain_nudge(void)
{
    if (unlikely(atomic_load_explicit(&drain_hints.dozing, memory_order_relaxed)))
        drain_wake();
}

/* The caller is waiting for room: gets everything sent, by the thread or inline. */
void drain_urge(void);

/* Has the thread harvest every queue, and waits a bounded time for that. Async-signal-safe. */
void drain_harvest_and_wait(void);

INLINE bool drain_is_due(uint64_t stamp)
{
    return stamp > atomic_load_explicit(&drain_hints.due, memory_order_relaxed);
}

void drain_inline(void);

#endif
