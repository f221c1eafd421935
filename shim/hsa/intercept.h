/* --queues=intercept: ROCr's intercept queues in place of the held write index. They cost more, but
 * also see the packets that a GPU enqueues itself. */
#ifndef GTRACE_SHIM_HSA_INTERCEPT_H
#define GTRACE_SHIM_HSA_INTERCEPT_H

#include "shim/hsa/queues.h"

/* For a new intercept queue, before its first use. */
bool intercept_attach(struct queue *queue);

#endif
