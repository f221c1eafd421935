/* Ends the run, and tells the user what became of it. */
#ifndef GTRACE_CLI_ATTACH_SUMMARY_H
#define GTRACE_CLI_ATTACH_SUMMARY_H

#include "cli/attach/child.h"
#include "cli/attach/session.h"

/* Tells the daemon how the command ended, and waits until its events are stored. Prints the counts
 * and the losses, or why they are not known. */
void summary_await(struct session *session, const struct child *child);

#endif
