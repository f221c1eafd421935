/* Asynchronous copies. ROCr submits them on queues of its own, so they are seen as calls. */
#ifndef GTRACE_SHIM_HSA_COPIES_H
#define GTRACE_SHIM_HSA_COPIES_H

#include <stdbool.h>

void copies_open(void);

/* Whether the calling thread is being told of one of ROCr's own queues. */
bool copies_announcing_queue(void);

#endif
