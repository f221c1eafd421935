/* Runs a command that may hang. */
#ifndef GTRACE_CLI_DOCTOR_SUPERVISE_H
#define GTRACE_CLI_DOCTOR_SUPERVISE_H

#include <stdbool.h>
#include <stdint.h>

struct ending {
    int status; /* as from waitpid */
    bool timed_out;
    int interruption; /* a signal that the caller should die of, once it has cleaned up */
};

/* Both outputs of the command go to a new file. Returns 0, or -errno if it could not be started. */
int supervise(char *const *command, const char *output, int64_t limit_ms, struct ending *ending);

#endif
