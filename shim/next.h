/* Finds the function that an interposed one stands in front of. */
#ifndef GTRACE_SHIM_NEXT_H
#define GTRACE_SHIM_NEXT_H

#include <dlfcn.h>

#include "shim/base.h"

INLINE void *next_symbol(void *_Atomic *cache, const char *name)
{
    void *address = atomic_load_explicit(cache, memory_order_relaxed);

    if (unlikely(!address)) {
        address = dlsym(RTLD_NEXT, name);
        atomic_store_explicit(cache, address, memory_order_relaxed);
    }
    return address;
}

/* Declares NEXT(name). The constructor looks it up, because dlsym is unsafe in a signal handler or
 * after vfork; NEXT does so only for callers that come before constructors. */
#define DECLARE_NEXT(name)                                                                         \
    static void *_Atomic next_##name;                                                              \
    __attribute__((constructor)) static void find_next_##name(void)                                \
    {                                                                                              \
        next_symbol(&next_##name, #name);                                                          \
    }

#define NEXT(name) ((__typeof__(name) *)next_symbol(&next_##name, #name))

#endif
