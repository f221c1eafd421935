/* The program's GPU queues: learning of them, and finding them again. */
#ifndef GTRACE_SHIM_HSA_QUEUES_H
#define GTRACE_SHIM_HSA_QUEUES_H

#include "shim/hsa/kernels.h"
#include "shim/hsa/lane.h"

/* Who reserved a slot. Another thread's doorbell may be the one that submits it. */
struct origin {
    uint32_t index; /* the low half */
    uint32_t tid;
};

struct queue {
    /* The write index that the program sees and moves. The real one is `published`. */
    alignas(64) _Atomic uint64_t write_index;
    _Atomic bool raw; /* the program goes round the runtime, so packets can only be passed on */

    /* Guarded by the lane's `submission`. */
    _Atomic uint64_t published;
    _Atomic uint64_t rung; /* one past the highest value that the program has rung */
    uint64_t unrung_index; /* a packet that is ready but has had no doorbell, */
    uint64_t unrung_since;
    uint32_t unrung_visits;
    uint32_t rescues; /* and how many such were sent on since the last doorbell */

    /* Fixed while the queue exists. */
    hsa_queue_t *handle;
    struct lane *lane;
    const struct gpu *gpu;
    uint32_t number;
    uint32_t references; /* ROCr hands out one cooperative queue many times */
    bool is_proxy;       /* another tool's, in front of the hardware's */
    uint64_t created;
    struct origin *origins; /* for two laps: producers reserve slots of a ring that is still full */
    uint64_t origin_mask;

    struct kernel_cache kernels;
};

#define QUEUE_KEY_SLOTS (4 * LANE_COUNT)

/* Maps handles of queues and of their doorbells, and is read without a lock. */
struct queue_key {
    _Atomic uint64_t key;
    struct queue *queue;
};

extern HIDDEN struct queue_key *queue_keys;

/* NULL for anything but a traced queue or its doorbell. */
INLINE struct queue *queues_find(uint64_t key)
{
    size_t slot = map_spread(key, QUEUE_KEY_SLOTS);

    for (size_t probes = 0; probes < QUEUE_KEY_SLOTS; probes++) {
        uint64_t found = atomic_load_explicit(&queue_keys[slot].key, memory_order_acquire);

        if (found == 0)
            break;
        if (found == key)
            return queue_keys[slot].queue;
        slot = (slot + 1) % QUEUE_KEY_SLOTS;
    }
    return NULL;
}

/* `made_unseen`: this runtime has ways to make a queue that gtrace has no wrapper for. */
bool queues_open(bool made_unseen);
void queues_close(void);

enum harvest_activity queues_harvest(enum harvest_reach reach);

#endif
