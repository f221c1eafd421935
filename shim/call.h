/* Calls that own the GPU work that is submitted during them, and wrappers for HIP's and RCCL's. */
#ifndef GTRACE_SHIM_CALL_H
#define GTRACE_SHIM_CALL_H

#include "shim/library.h"
#include "shim/parameters.h"
#include "shim/settings.h"
#include "shim/span.h"

struct call {
    union record record;
    struct span span;
    struct writer *entered; /* whose frame for the API this is */
    enum family family;
};

/* `words` is without a serial number. Only a thread's outermost such call becomes the owner. */
void call_begin(struct call *call, enum family family, enum function function, uint32_t words,
                bool wanted);
void call_end(struct call *call);

/* Whether the API is calling one of its own functions. `here` is on the caller's stack. */
bool call_is_internal(enum family family, const void *here);

/* What is behind an exported wrapper. */
struct target {
    struct library_cache cache;
    bool wanted;
};

void *call_resolve(struct target *target, enum family family, const char *name, const void *caller);

/*
 * The bodies of an API's exported wrappers. Each returns `missing` if the program has no such
 * library, which is so when it has only looked to see whether the name exists.
 */
#define FIND_TARGET(family, missing, name)                                                         \
    static struct target target;                                                                   \
    __typeof__(name) *real = atomic_load_explicit(&target.cache.function, memory_order_acquire);   \
    if (unlikely(!real) &&                                                                         \
        !(real = call_resolve(&target, family, #name, __builtin_return_address(0))))               \
    return missing

#define RECORD_THROUGH(family, name, ...)                                                          \
    struct call call;                                                                              \
    if (call_is_internal(family, &call))                                                           \
        return real(ARGUMENTS(__VA_ARGS__));                                                       \
    NOTE_BEFORE(call.record, __VA_ARGS__);                                                         \
    call_begin(&call, family, FN_##name, RECORD_WORDS(__VA_ARGS__), target.wanted);                \
    NOTE_AFTER(call.record, real(ARGUMENTS(__VA_ARGS__)), __VA_ARGS__);                            \
    call_end(&call);                                                                               \
    return (int32_t)call.record.span.call.result

#define EXPORT_OWNER(family, missing, name, ...)                                                   \
    EXPORT int32_t name(PARAMETERS(__VA_ARGS__));                                                  \
    int32_t name(PARAMETERS(__VA_ARGS__))                                                          \
    {                                                                                              \
        FIND_TARGET(family, missing, name);                                                        \
        RECORD_THROUGH(family, name, __VA_ARGS__);                                                 \
    }

#define EXPORT_CHATTER(family, missing, name, ...)                                                 \
    EXPORT int32_t name(PARAMETERS(__VA_ARGS__));                                                  \
    int32_t name(PARAMETERS(__VA_ARGS__))                                                          \
    {                                                                                              \
        FIND_TARGET(family, missing, name);                                                        \
        if (likely(!settings.all_calls)) {                                                         \
            if (target.wanted && !call_is_internal(family, __builtin_frame_address(0)))            \
                span_count(CHATTER_##name);                                                        \
            return real(ARGUMENTS(__VA_ARGS__));                                                   \
        }                                                                                          \
        RECORD_THROUGH(family, name, __VA_ARGS__);                                                 \
    }

#endif
