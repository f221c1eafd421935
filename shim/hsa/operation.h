/* A kernel, barrier or copy, from its submission until it is recorded. */
#ifndef GTRACE_SHIM_HSA_OPERATION_H
#define GTRACE_SHIM_HSA_OPERATION_H

#include <hsa/amd_hsa_signal.h>

#include "shim/hsa/agents.h"
#include "shim/session.h"

enum operation_phase {
    PHASE_OWN_SIGNAL,
    PHASE_BORROWED, /* the rest of its life is under the signals' lock */
    PHASE_RETURNED, /* about to be withdrawn */
    PHASE_SETTLED,  /* its record is final, and only the harvester touches it */
    PHASE_WITHDRAWN,
};

/* The stamps in a signal. A copy engine has a pair of its own, of which the end will do. */
struct stamps {
    uint64_t start;
    uint64_t end;
    uint64_t engine_end;
};

struct operation {
    /* What every launch touches is in the first cache line. */
    alignas(64) struct operation *next;
    struct arena_flight *flight;
    amd_signal_t *own_signal; /* it keeps this from one use to the next; may be NULL */
    _Atomic(enum operation_phase) phase;
    bool shares_signal;
    const struct gpu *gpu; /* NULL for a copy by the CPU */
    struct operation *next_sharer;
    int64_t value_before; /* of a borrowed signal */
    int64_t value_after;  /* once it and the earlier sharers have each taken 1 off */
    struct stamps stamps_before;
};

struct operation_list {
    struct operation *first;
    struct operation *last;
    uint32_t count;
};

INLINE void operation_list_append(struct operation_list *list, struct operation *operation)
{
    operation->next = NULL;
    *(list->first ? &list->last->next : &list->first) = operation;
    list->last = operation;
    list->count++;
}

/* Moves all of `tail` to the end of `list`. */
INLINE void operation_list_join(struct operation_list *list, struct operation_list *tail)
{
    if (!tail->first)
        return;
    *(list->first ? &list->last->next : &list->first) = tail->first;
    list->last = tail->last;
    list->count += tail->count;
    *tail = (struct operation_list){0};
}

/* The list must not be empty. */
INLINE struct operation *operation_list_pop(struct operation_list *list)
{
    struct operation *operation = list->first;

    list->first = operation->next;
    list->count--;
    return operation;
}

INLINE void operation_settle(struct operation *operation, enum operation_state state)
{
    /* A kill must not find the state without the times. */
    atomic_signal_fence(memory_order_release);
    operation->flight->record.header.code = state;
    atomic_store_explicit(&operation->phase, PHASE_SETTLED, memory_order_release);
}

INLINE void operation_settle_untimed(struct operation *operation, enum loss_reason reason)
{
    session_lose(loss_subject_of_times(operation->flight->record.header.kind), reason, 1);
    operation_settle(operation, OPERATION_UNTIMED);
}

/* The times are in nanoseconds; ones that make no sense leave it untimed. */
INLINE void operation_settle_timed(struct operation *operation, uint64_t start, uint64_t end)
{
    if (unlikely(start == 0 || end < start)) {
        operation_settle_untimed(operation, BECAUSE_NO_TIMESTAMPS);
        return;
    }
    operation->flight->record.start = start;
    operation->flight->record.end = end;
    operation_settle(operation, OPERATION_DONE);
}

/* Acquiring, so that the stamps are those that the GPU wrote before it changed the value. */
INLINE int64_t signal_value(const amd_signal_t *signal)
{
    return __atomic_load_n(&signal->value, __ATOMIC_ACQUIRE);
}

#endif
