/* Instants are ns of the host's CLOCK_BOOTTIME, rounded so as to convert to GPU ticks exactly. */
#ifndef SIMGPU_CLOCK_H
#define SIMGPU_CLOCK_H

#include <stdint.h>
#include <time.h>

#include "tests/sim/host_clock.h"

#define CLOCK_NEVER UINT64_MAX
#define NS_PER_US UINT64_C(1000)
#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_S UINT64_C(1000000000)
#define NS_PER_TICK UINT64_C(10)

static inline uint64_t clock_now(void)
{
    return host_clock_now() / NS_PER_TICK * NS_PER_TICK;
}

/* The first tick at least duration_ns after start_ns, or CLOCK_NEVER if there is none. */
static inline uint64_t clock_after(uint64_t start_ns, uint64_t duration_ns)
{
    if (duration_ns > CLOCK_NEVER - NS_PER_TICK - start_ns)
        return CLOCK_NEVER;
    return start_ns + (duration_ns + NS_PER_TICK - 1) / NS_PER_TICK * NS_PER_TICK;
}

/* Epochs are hours apart, so that converting with the wrong GPU's clock cannot go unnoticed. */
static inline uint64_t clock_ticks(unsigned gpu, uint64_t instant_ns)
{
    return instant_ns / NS_PER_TICK + ((uint64_t)(gpu + 1) << 40);
}

static inline struct timespec clock_timespec(uint64_t ns)
{
    return (struct timespec){.tv_sec = ns / NS_PER_S, .tv_nsec = ns % NS_PER_S};
}

#endif
