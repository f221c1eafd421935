/* Who submitted an operation, and in the middle of what. */
#ifndef GTRACE_SHIM_HSA_ORIGIN_H
#define GTRACE_SHIM_HSA_ORIGIN_H

#include "shim/span.h"

struct origin {
    uint64_t call;
    uint32_t range;
    uint32_t tid : 31;
    uint32_t paused : 1;
};

INLINE struct origin origin_of_caller(void)
{
    uint32_t tid = span_tid();
    const struct context *context = &self.writer->context;
    uint32_t range = context->range ? context->range
                                    : atomic_load_explicit(&session.range, memory_order_relaxed);

    return (struct origin){context->call, range, tid & INT32_MAX,
                           atomic_load_explicit(&context->paused, memory_order_relaxed)};
}

#endif
