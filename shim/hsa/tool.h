/* How ROCr finds and loads the shim, and noticing when it does not. */
#ifndef GTRACE_SHIM_HSA_TOOL_H
#define GTRACE_SHIM_HSA_TOOL_H

/* Told of each new thread's start function. ROCr starts a thread just before it loads tools. */
void tool_notice_thread(void *start);

#endif
