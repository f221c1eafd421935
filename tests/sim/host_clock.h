/* The clock that a driver reads, which no time namespace shifts. */
#ifndef SIMGPU_HOST_CLOCK_H
#define SIMGPU_HOST_CLOCK_H

#include <stdint.h>

void host_clock_open(void);

/* The host's CLOCK_BOOTTIME, in ns. */
uint64_t host_clock_now(void);

#endif
