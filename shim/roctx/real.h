/* The program's own ROCTx library, if it has one. Other tools may be listening to it. */
#ifndef GTRACE_SHIM_ROCTX_REAL_H
#define GTRACE_SHIM_ROCTX_REAL_H

#include "proto/clock.h"
#include "shim/base.h"
#include "shim/library.h"

struct real_roctx {
    struct library_cache cache;
    _Atomic uint64_t sought_at;
};

/* A search takes too long to repeat at every call, and a library may be loaded at any time. */
static inline void *real_roctx_find(struct real_roctx *real, const char *name, const void *caller)
{
    if (!real->cache.function) {
        uint64_t now = clock_ns(CLOCK_MONOTONIC_COARSE);

        if (real->sought_at == 0 || now > real->sought_at + 10 * NS_PER_SECOND) {
            library_remember(&real->cache, library_find(name, caller));
            real->sought_at = now;
        }
    }
    return real->cache.function;
}

/* Declares `real`, which may be NULL. */
#define FIND_REAL(name)                                                                            \
    static struct real_roctx cached;                                                               \
    __typeof__(name) *real = real_roctx_find(&cached, #name, __builtin_return_address(0))

#endif
