/* What /proc tells of how a running process is traced. */
#ifndef GTRACE_CLI_PROCESS_H
#define GTRACE_CLI_PROCESS_H

#include <sys/types.h>

/* Returns `pid` if that process has the shim or hides what it has, or its command if it is a
 * launcher. Otherwise reports what to do about it, and returns 0. */
pid_t process_find_traced(pid_t pid);

/* The allocated value that a variable had when the process started. NULL if it was unset or empty,
 * or cannot be read. */
char *process_variable(pid_t pid, const char *variable);

#endif
