/* What a kernel dispatch does, and for how long. No GPU code is executed. */
#ifndef SIMGPU_DISPATCH_H
#define SIMGPU_DISPATCH_H

#include <hsa/hsa.h>
#include <stdbool.h>
#include <stdint.h>

#include "tests/sim/log.h"

/* What a queue's dispatches have revealed about its owner. */
struct queue_owner {
    bool is_rocr;
    /* The one signal that ROCr waits on for all its blocking transfers; 0 until seen. */
    uint64_t blocking_signal;
};

/* Has the packet's effect on memory, and completes `operation`, whose start_ns must be set. */
void dispatch_run(const hsa_kernel_dispatch_packet_t *packet, struct queue_owner *owner,
                  struct operation *operation);

#endif
