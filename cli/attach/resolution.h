/* Turns a run's call sites into text for the daemon, while the programs are still there. */
#ifndef GTRACE_CLI_ATTACH_RESOLUTION_H
#define GTRACE_CLI_ATTACH_RESOLUTION_H

#include "cli/attach/child.h"
#include "cli/attach/session.h"

/* Does as much as it can by the deadline. Returns the signal that cut it short, or 0. */
int resolution_run(const struct session *session, const struct child *child, int64_t deadline_ms);

#endif
