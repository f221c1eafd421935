/* Compares a trace with what the probe knows that it sent to one GPU. */
#ifndef GTRACE_CLI_DOCTOR_COMPARE_H
#define GTRACE_CLI_DOCTOR_COMPARE_H

#include <sqlite3.h>

#include "cli/doctor/probe/results.h"

struct comparison {
    int counts[PROBE_KIND_COUNT];
    int64_t worst_ns; /* between a stored time and the runtime's */
    char *problem;    /* the first, which the caller frees; NULL if there is none */
};

struct comparison compare_with_trace(const struct probe_gpu *gpu, sqlite3 *trace);

#endif
