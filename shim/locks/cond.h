#ifndef GTRACE_SHIM_LOCKS_COND_H
#define GTRACE_SHIM_LOCKS_COND_H

/* Called at a thread's first unlock after it began to wait for the GIL: it has it now. */
void cond_end_gil_wait(void);

#endif
