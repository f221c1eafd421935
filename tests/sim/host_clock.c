#include "tests/sim/host_clock.h"

#include "proto/clock.h"

static int64_t shift;

void host_clock_open(void)
{
    shift = clock_namespace_shift();
}

uint64_t host_clock_now(void)
{
    return clock_ns(CLOCK_BOOTTIME) - (uint64_t)shift;
}
