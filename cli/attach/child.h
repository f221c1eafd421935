/* Runs the command, and stands in for it: to whoever signals or waits for the launcher, it should
 * seem that they deal with the command. */
#ifndef GTRACE_CLI_ATTACH_CHILD_H
#define GTRACE_CLI_ATTACH_CHILD_H

#include <signal.h>
#include <stdbool.h>

#include "cli/attach/witness.h"

struct child {
    pid_t pid;
    int signal_fd; /* readable when child_attend or child_interruption has work */
    bool ended;
    int status;              /* as from waitpid, once ended */
    bool descendants_remain; /* once ended */

    sigset_t inherited_mask;
    struct sigaction inherited_sigchld;
    struct witness witness;
    bool stop_requested; /* a job-control stop has come, and no SIGCONT since */
};

/* Makes it possible to wait for processes. Call it before starting any. */
void child_init(struct child *child);

/* Starts the command, or reports why not. From here on the launcher's signals are blocked. */
bool child_start(struct child *child, const char *path, char *const *command,
                 const char *witness_program);

/* Until the command has ended: passes on signals, follows its stops, and reaps. */
void child_attend(struct child *child);

/* After it has ended: returns a signal that asks the launcher to end too, or 0. */
int child_interruption(const struct child *child);

/* Ends the launcher as the command ended. */
_Noreturn void child_exit_alike(const struct child *child);

#endif
