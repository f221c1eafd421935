/*
 * The held write index. A GPU may fetch any packet below a queue's write index, rung or not, so
 * the program is given a private index to move. The real one moves at a doorbell, past packets
 * that have been seen and given a signal.
 */
#ifndef GTRACE_SHIM_HSA_DOORBELL_H
#define GTRACE_SHIM_HSA_DOORBELL_H

#include "shim/hsa/queues.h"

void doorbell_install(void);

/* For the drain thread: sends on packets that no doorbell will. `idle` says that the queue has
 * nothing in flight. Returns whether the queue should be visited again soon. */
bool doorbell_tend(struct queue *queue, bool idle);

/* Before a queue is destroyed: counts the packets that ran unseen since it was last tended. */
void doorbell_close(struct queue *queue);

#endif
