/* Finds and executes the command's program as a shell would. */
#ifndef GTRACE_CLI_ATTACH_PROGRAM_H
#define GTRACE_CLI_ATTACH_PROGRAM_H

/* Returns an allocated path that has a slash in it. If there is nothing to run, reports that and
 * exits with a shell's status: 127 if nothing was found, 126 if it cannot be executed. */
char *program_find(const char *name);

/* Replaces this process, or fails as program_find does. */
_Noreturn void program_execute(const char *path, char *const *command);

#endif
