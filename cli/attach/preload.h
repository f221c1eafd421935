/* Gets the shim into the command, through the dynamic loader and through ROCr. */
#ifndef GTRACE_CLI_ATTACH_PRELOAD_H
#define GTRACE_CLI_ATTACH_PRELOAD_H

#include <stdbool.h>

#define PRELOAD_FOR_LOADER "LD_PRELOAD"
#define PRELOAD_FOR_ROCR "HSA_TOOLS_LIB"
/* Without this, ROCr 6.1 and later skip HSA_TOOLS_LIB when a rocprofiler-sdk tool is loaded. */
#define PRELOAD_DESPITE_ROCPROFILER "HSA_TOOLS_ROCPROFILER_V1_TOOLS"

/* Sets those variables in this process's environment, or reports why not. */
bool preload_export(void);

#endif
