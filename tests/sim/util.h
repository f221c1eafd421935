/* Small helpers that every part of the simulator uses. */
#ifndef SIMGPU_UTIL_H
#define SIMGPU_UTIL_H

#include <stddef.h>
#include <stdint.h>

#define SIM_EXPORT __attribute__((visibility("default")))

/* Prints "simgpu: MESSAGE" and ends the process with status 70. */
_Noreturn void sim_die(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Returns memory, or dies if the allocation that produced it failed. */
void *sim_allocated(void *memory);

static inline uint64_t min_u64(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t max_u64(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

#endif
