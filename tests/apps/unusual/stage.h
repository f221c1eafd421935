/* What the scenes that use a GPU start from: the first GPU, two kernels and a small queue. */
#ifndef GTRACE_TESTS_APPS_UNUSUAL_STAGE_H
#define GTRACE_TESTS_APPS_UNUSUAL_STAGE_H

#include "tests/apps/gpu.h"
#include "tests/apps/unusual/scene.h"

#define STAGE_QUEUE_SIZE 1024

extern struct stage {
    struct machine machine;
    const struct device *gpu;
    struct kernel empty;
    struct kernel timed;
    hsa_queue_t *queue;
} stage;

void stage_open(void);

/* Destroys the queue and shuts ROCr down. */
void stage_close(void);

/* Submits `count` empty kernels, only the last with a signal, and waits for that. */
void run_kernels(hsa_queue_t *queue, unsigned count);

/* A whole life of the runtime, with `count` kernels. */
void run_plainly(unsigned count);

/* The same packet as gpu_dispatch would submit. */
hsa_kernel_dispatch_packet_t empty_packet(hsa_signal_t completion);

/* A kernel of that length, without the barrier bit. */
hsa_kernel_dispatch_packet_t overlapping_packet(uint64_t duration_ns, hsa_signal_t completion);

/* Fills a slot of the stage's queue with the first `bytes` of a packet, the header last. */
void write_slot(uint64_t index, const void *packet, size_t bytes);

/* Stops the stage's queue, with a barrier, until the signal is given to open_gate. */
hsa_signal_t close_gate(void);
void open_gate(hsa_signal_t gate);

void wait_for_value(hsa_signal_t signal, hsa_signal_value_t value);

#endif
