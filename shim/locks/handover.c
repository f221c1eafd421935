#include "shim/locks/handover.h"

#include "shim/locations.h"
#include "shim/locks/glibc.h"
#include "shim/session.h"

#define COUNT_MASK ((1U << HANDOVER_COUNT_BITS) - 1)

struct handover_bucket handover_buckets[HANDOVER_BUCKETS];

static struct handover_slot slots[2 * HANDOVER_BUCKETS];

static _Atomic uint64_t *signature_of(int slot)
{
    return &handover_buckets[slot / 2].signatures[slot % 2];
}

int handover_await(const volatile void *address)
{
    int first = 2 * (int)map_spread((uintptr_t)address, HANDOVER_BUCKETS);
    uint64_t blank = (uint64_t)(uintptr_t)address << HANDOVER_COUNT_BITS;

    for (int slot = first; slot < first + 2; slot++) {
        uint64_t seen = *signature_of(slot);

        while (seen == 0 ||
               ((seen & ~(uint64_t)COUNT_MASK) == blank && (seen & COUNT_MASK) < COUNT_MASK)) {
            if (atomic_compare_exchange_weak(signature_of(slot), &seen, (seen | blank) + 1))
                return slot;
        }
    }
    return -1;
}

struct handover_note handover_collect(int slot, const volatile void *address, uint64_t since)
{
    if (slot < 0)
        return (struct handover_note){0};

    uint32_t version = slots[slot].version;
    struct handover_note note = slots[slot].note;

    atomic_thread_fence(memory_order_acquire);
    if (version % 2 || version != slots[slot].version || note.address != address ||
        note.stamp < since)
        note = (struct handover_note){0};

    uint64_t seen = *signature_of(slot);

    while (!atomic_compare_exchange_weak(signature_of(slot), &seen,
                                         (seen & COUNT_MASK) > 1 ? seen - 1 : 0))
        continue;
    return note;
}

/* The waiter cannot do this: by the time it wakes, the site's library may be half unloaded. */
static uint64_t locate_own_site(const void *site)
{
    if (self.mode != IN_PROGRAM)
        return 0;
    set_mode(IN_RECORDER);

    uint64_t location = location_of_code(site);

    set_mode(IN_PROGRAM);
    return location;
}

void handover_write(int slot, const volatile void *address, const void *site)
{
    /* A forked child inherits the signatures of its parent's waiters. */
    if (!session.open)
        return;

    struct handover_note note = {address, locate_own_site(site), session_stamp(),
                                 thread_tid(pthread_self())};
    uint32_t version = slots[slot].version;

    if (version % 2 || !atomic_compare_exchange_strong(&slots[slot].version, &version, version + 1))
        return;
    slots[slot].note = note;
    atomic_store_explicit(&slots[slot].version, version + 2, memory_order_release);
}
