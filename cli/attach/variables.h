/* Hands the options to the shim, as environment variables. */
#ifndef GTRACE_CLI_ATTACH_VARIABLES_H
#define GTRACE_CLI_ATTACH_VARIABLES_H

#include <stdbool.h>

#include "cli/attach/options.h"

/* Sets them for a command that is about to be launched. */
void variables_export(const struct options *options);

/* Prints all that a process needs to be traced without a launcher, or reports why it cannot. */
bool variables_print(const struct options *options);

#endif
