/* The copy engine: runs the variable-length packets of an SDMA queue. */
#ifndef SIMGPU_SDMA_H
#define SIMGPU_SDMA_H

#include "tests/sim/queue.h"

/* Only `poll` is filled in. */
struct queue *sdma_new_queue(void);

#endif
