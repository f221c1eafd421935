/* Pausing and resuming. The daemon writes the switch into a process's arena, so it takes effect at
 * once, even in a process that is stopped. */
#ifndef GTRACE_DAEMON_STEERING_H
#define GTRACE_DAEMON_STEERING_H

#include "daemon/process.h"

/* Answers the client. */
void steering_take(struct connection *connection, const Gtrace__Control *control);

/* Has a new process follow its run, if that was ever switched. */
void steering_welcome(const struct process *process);

#endif
