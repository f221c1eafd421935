/* Runs gtrace-probe within a time limit, in a temporary folder. */
#ifndef GTRACE_CLI_DOCTOR_TRIAL_H
#define GTRACE_CLI_DOCTOR_TRIAL_H

#include <sqlite3.h>
#include <stdint.h>

#include "cli/doctor/probe/results.h"

struct trial_plan {
    const char *runtime; /* ROCr's file; NULL to search for it */
    int64_t limit_ms;

    const char *queues;   /* trace with this backend; NULL to read ROCr's tables instead */
    const char *withheld; /* a variable that is to stay as it was before the launcher */
    bool exercises;
};

struct trial {
    char *folder;
    struct probe_results *results;
    sqlite3 *trace; /* NULL if the plan had no backend */
    char *mishap;   /* how the probe failed, or NULL */
};

/* Ends the program if the trial cannot be set up, or if the user interrupts it. */
void trial_run(struct trial *trial, const struct trial_plan *plan);

void trial_free(struct trial *trial);

#endif
