/* Pauses or resumes a job, for good or for a while, and tells the user. */
#ifndef GTRACE_CLI_STEER_H
#define GTRACE_CLI_STEER_H

#include "cli/control.h"

bool steer_switch(struct control *control, enum control_action action);

/* Switches, waits, and puts the earlier state back. The wait ends after `duration`, which is an
 * option's value or NULL, with the job, or at a signal such as Ctrl-C's. That signal is stored in
 * `*interruption`, and all such signals stay blocked. */
bool steer_for_a_while(struct control *control, enum control_action action, const char *duration,
                       int *interruption);

#endif
