/* The work of the self-test. What it creates is left for the end of the process to free. */
#ifndef GTRACE_CLI_DOCTOR_PROBE_EXERCISES_H
#define GTRACE_CLI_DOCTOR_PROBE_EXERCISES_H

#include "cli/doctor/probe/rocr.h"

/* Barriers and, if there is a kernel for the GPU, dispatches: enough to go round a small ring. */
bool exercise_queue(struct probe_gpu *gpu, hsa_agent_t agent);

/* From the host to the GPU, within the GPU, and back. */
bool exercise_copies(struct probe_gpu *gpu, hsa_agent_t agent, hsa_agent_t host);

#endif
