/* Gets the shim into the command, through the dynamic loader and through ROCr. */
#ifndef GTRACE_CLI_ATTACH_PRELOAD_H
#define GTRACE_CLI_ATTACH_PRELOAD_H

#include <stdbool.h>

/* Sets LD_PRELOAD and ROCr's variables in this process's environment, or reports why not. */
bool preload_export(void);

#endif
