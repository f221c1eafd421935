/* Notes the work that is sent to a GPU, with the runtime's own times for it. */
#ifndef GTRACE_CLI_DOCTOR_PROBE_OPERATIONS_H
#define GTRACE_CLI_DOCTOR_PROBE_OPERATIONS_H

#include "cli/doctor/probe/rocr.h"

/* Comes just before the work is sent. `signal` has no handle if the work is to have none. */
struct probe_operation *operations_add(struct probe_gpu *gpu, enum probe_kind kind,
                                       const char *label, hsa_signal_t signal);

/* Waits for an operation that has a signal, and thereby for one before it that has none. */
void operations_await(struct probe_gpu *gpu, struct probe_operation *operation, hsa_agent_t agent,
                      hsa_signal_t signal);

#endif
