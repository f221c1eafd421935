/*
 * Processes that are open in the database, but of which the daemon has neither a connection nor
 * an arena. They may yet come back; if they end first, their last events are lost.
 */
#ifndef GTRACE_DAEMON_STRAYS_H
#define GTRACE_DAEMON_STRAYS_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Makes every open process a stray, forgetting earlier ones. */
void strays_load(void);

void strays_add(int64_t process_id, pid_t pid);
void strays_remove(int64_t process_id);

/* Closes those that have ended, as incomplete. Returns whether any are left. */
bool strays_reap(void);

#endif
