/* Finds the live job that the user means, and the daemon that has it. */
#ifndef GTRACE_CLI_TARGET_H
#define GTRACE_CLI_TARGET_H

#include "cli/control.h"

/* The values of the options that say so. Each may be NULL. */
struct target {
    const char *run; /* an id or a name */
    const char *pid;
    const char *socket;
    const char *database;
};

/* Aims a zeroed control at the job, or reports why it cannot. Either way, clear the control.
 * A launcher, or a process that the daemon does not know yet, stands for its run. */
bool target_find(const struct target *target, struct control *control);

#endif
