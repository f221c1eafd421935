/* The process's GPUs, and their clocks. */
#ifndef GTRACE_SHIM_HSA_AGENTS_H
#define GTRACE_SHIM_HSA_AGENTS_H

#include "shim/hsa/wrappers.h"

struct gpu {
    hsa_agent_t agent;
    uint16_t number;     /* in records; it outlasts the agent's handle */
    uint32_t generation; /* 0x906 for gfx906 */
    uint64_t address;    /* PCI domain and BDF */
};

bool agents_open(void);

/* All of them; `*count` is how many. */
const struct gpu *agents_list(size_t *count);

/* NULL if the agent is not a GPU. */
const struct gpu *agents_find(hsa_agent_t agent);

/* Converts a GPU's ticks, which must not be 0, to the host's CLOCK_BOOTTIME. 0 on failure. */
uint64_t gpu_ticks_to_ns(const struct gpu *gpu, uint64_t ticks);

/* The same for a time that ROCr has converted from a GPU's clock, or has read on the CPU. */
uint64_t agents_system_to_ns(uint64_t system_time, bool read_on_cpu);

#endif
