/* Finds the real function behind an interposed one of HIP, RCCL or ROCTx. */
#ifndef GTRACE_SHIM_LIBRARY_H
#define GTRACE_SHIM_LIBRARY_H

#include <stdbool.h>

/* Must be static. */
struct library_cache {
    void *_Atomic function;
    _Atomic bool listed;
    struct library_cache *next;
};

/* Also in a library that was loaded RTLD_LOCAL, as Python's wheels are; first in whichever the
 * `caller` was linked with. NULL if there is none. */
void *library_find(const char *symbol, const void *caller);

void library_remember(struct library_cache *cache, void *function);

/* After dlclose. Keeping libraries instead would take dlopen, which during exit runs their
 * constructors again. */
void library_forget_unloaded(void);

#endif
