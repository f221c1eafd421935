/* The command processor: runs the 64-byte packets of a compute queue. */
#ifndef SIMGPU_AQL_H
#define SIMGPU_AQL_H

#include <stdint.h>

#include "tests/sim/queue.h"

/* Only `poll` is filled in. */
struct queue *aql_new_queue(uint32_t ring_bytes);

#endif
