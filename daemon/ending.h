/* Notices that a process has ended, has its arena salvaged, and records how it ended. */
#ifndef GTRACE_DAEMON_ENDING_H
#define GTRACE_DAEMON_ENDING_H

#include "daemon/process.h"

/* Starts the salvage if the process has ended. A closed socket does not mean that it has, nor
 * an open one that it has not. */
void ending_check(struct process *process);
void endings_check_all(void);

/* Takes one step of one salvage. Returns whether there was any to take. */
bool endings_step(void);

void ending_unmap(struct process *process);

#endif
