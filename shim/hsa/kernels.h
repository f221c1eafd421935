/* Names kernels by their address. A name is read and sent at the kernel's first dispatch. */
#ifndef GTRACE_SHIM_HSA_KERNELS_H
#define GTRACE_SHIM_HSA_KERNELS_H

#include "shim/base.h"
#include "shim/map.h"

/* A queue's own, so that a dispatch takes no further lock. Zeroed, it is empty. */
struct kernel_cache {
    uint64_t generation;
    struct map_entry entries[512]; /* kernel object to what kernels_identify gives */
};

/* Changes when code is unloaded, after which an address can be another kernel's. */
extern HIDDEN _Atomic uint64_t kernels_generation;

void kernels_open(void);
void kernels_close(void);

uint64_t kernels_look_up(struct kernel_cache *cache, uint64_t object);

/* The low half is the symbol's number, or NO_SYMBOL with the loss counted. The high half is what
 * transfer_recognise made of it. */
INLINE uint64_t kernels_identify(struct kernel_cache *cache, uint64_t object)
{
    const struct map_entry *entry = &cache->entries[map_spread(object, LENGTH_OF(cache->entries))];

    if (likely(entry->key == object && object != 0 &&
               cache->generation ==
                   atomic_load_explicit(&kernels_generation, memory_order_relaxed)))
        return entry->value;
    return kernels_look_up(cache, object);
}

#endif
