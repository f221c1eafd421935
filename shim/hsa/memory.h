/* Allocations, pinned memory and virtual-memory mappings. */
#ifndef GTRACE_SHIM_HSA_MEMORY_H
#define GTRACE_SHIM_HSA_MEMORY_H

#include "shim/hsa/agents.h"

void memory_open(void);
void memory_close(void);

/* The GPU whose memory this is, or NULL. The caller is IN_TRACER. */
const struct gpu *memory_owner(const void *address);

#endif
