/*
 * Tracing of the GPUs, from hsa_init to hsa_shut_down.
 *
 * Locks nest in this order: the list of queues, a lane's harvest, a lane's submission, then any
 * one of the kernels, the signals and the pool of operations. All are taken IN_TRACER, and nobody
 * waits for the GPU or the daemon while holding one.
 */
#ifndef GTRACE_SHIM_HSA_RUNTIME_H
#define GTRACE_SHIM_HSA_RUNTIME_H

#include <stdbool.h>

struct root_table;

/* In rising order of urgency. */
enum harvest_activity { HARVEST_IDLE, HARVEST_WAITING, HARVEST_ACTIVE };

void runtime_open(const struct root_table *root);
void runtime_close(void);

/* Records what has finished. Unless `thorough`, it gives up early on a deep queue. */
enum harvest_activity runtime_harvest(bool thorough);

#endif
