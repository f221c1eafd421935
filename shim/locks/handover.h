/*
 * Who woke a waiter, and from where. A waiter signs a slot with the lock's address; a thread that
 * releases a signed lock leaves a note there. It is a hint: a full slot or a race leaves no note.
 */
#ifndef GTRACE_SHIM_LOCKS_HANDOVER_H
#define GTRACE_SHIM_LOCKS_HANDOVER_H

#include <stdalign.h>

#include "shim/base.h"
#include "shim/map.h"

#define HANDOVER_BUCKETS 1024
#define HANDOVER_COUNT_BITS 16

struct handover_note {
    const volatile void *address;
    uint64_t site; /* a location, or 0 */
    uint64_t stamp;
    uint32_t tid;
};

struct handover_slot {
    _Atomic uint32_t version; /* odd while the note is being written */
    struct handover_note note;
};

struct handover_bucket {
    /* An address, and below it the number of its waiters; 0 if the slot is free. */
    alignas(16) _Atomic uint64_t signatures[2];
};

extern HIDDEN struct handover_bucket handover_buckets[HANDOVER_BUCKETS];

/* Returns the slot's number, or -1. */
int handover_await(const volatile void *address);

/* Gives up the slot. The note's tid is 0 unless one was left for this lock after `since`. */
struct handover_note handover_collect(int slot, const volatile void *address, uint64_t since);

void handover_write(int slot, const volatile void *address, const void *site);

/* Before releasing or signalling. Async-signal-safe. */
INLINE void handover_leave_note(const volatile void *address, const void *site)
{
    size_t bucket = map_spread((uintptr_t)address, HANDOVER_BUCKETS);

    for (size_t way = 0; way < 2; way++) {
        uint64_t signature =
            atomic_load_explicit(&handover_buckets[bucket].signatures[way], memory_order_relaxed);

        if (unlikely(signature >> HANDOVER_COUNT_BITS == (uintptr_t)address))
            handover_write((int)(2 * bucket + way), address, site);
    }
}

#endif
