/*
 * Converts TSC ticks to the host's CLOCK_BOOTTIME by interpolating between samples of both.
 * All processes share the samples, so their events keep their true order.
 */
#ifndef GTRACE_DAEMON_INGEST_CALIBRATION_H
#define GTRACE_DAEMON_INGEST_CALIBRATION_H

#include <stdbool.h>
#include <stdint.h>

#include "proto/clock.h"

/* One process's clock. Set the first two members, and zero the rest. */
struct process_clock {
    bool uses_tsc;
    struct clock_pair birth; /* its own sample, for events from before the daemon's first */
    struct clock_pair from;  /* the stretch that was last used */
    uint64_t length;
    double rate;
};

/* Keeps the samples dense enough to follow the clock's slewing. */
void calibration_sample(void);

/* For tests: samples must come in order. */
void calibration_add(struct clock_pair sample);

uint64_t calibration_seek(struct process_clock *clock, uint64_t ticks);

static inline uint64_t calibration_interpolate(const struct process_clock *clock, uint64_t ticks)
{
    return clock->from.ns +
           (uint64_t)(int64_t)((double)(int64_t)(ticks - clock->from.ticks) * clock->rate);
}

static inline uint64_t calibration_convert(struct process_clock *clock, uint64_t stamp)
{
    if (stamp - clock->from.ticks < clock->length)
        return calibration_interpolate(clock, stamp);
    return clock->uses_tsc ? calibration_seek(clock, stamp) : stamp;
}

#endif
