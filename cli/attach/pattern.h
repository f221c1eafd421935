/* The file name that -o stands for. */
#ifndef GTRACE_CLI_ATTACH_PATTERN_H
#define GTRACE_CLI_ATTACH_PATTERN_H

/* Expands %h, %j, %p, %q{VAR} and %%, and gives each host of a multi-node job its own file.
 * Returns an allocated name, or reports the mistake and returns NULL. */
char *pattern_expand(const char *pattern);

#endif
