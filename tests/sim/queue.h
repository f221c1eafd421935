/* What compute (AQL) and copy (SDMA) queues have in common. */
#ifndef SIMGPU_QUEUE_H
#define SIMGPU_QUEUE_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/queue.h>

/* The first member of each kind's own structure, which is one block for free(). */
struct queue {
    /*
     * Does a bounded amount of work and returns whether there was any. Lowers *due_ns to the next
     * instant at which there will be more without the host doing anything.
     */
    bool (*poll)(struct queue *queue, uint64_t *due_ns);

    LIST_ENTRY(queue) link;
    uint32_t id; /* never reused within a process */
    unsigned gpu;
    unsigned doorbell_slot;
    bool suspended;

    void *ring;
    uint32_t ring_bytes;
    /* AQL counts packets and SDMA bytes. Neither wraps around. */
    _Atomic uint64_t *read_index;
    _Atomic uint64_t *write_index;
};

#endif
