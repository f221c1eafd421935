/* What the ingest code knows of one process: its rows, its numbering, and its running totals. */
#ifndef GTRACE_DAEMON_INGEST_SOURCE_H
#define GTRACE_DAEMON_INGEST_SOURCE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "daemon/ingest/calibration.h"
#include "proto/arena.h"

/* Since the last commit. */
struct total {
    uint64_t stored;
    uint64_t timed;
    uint64_t sum_ns;
    uint64_t min_ns;
    uint64_t max_ns;
};

struct source_symbol {
    int64_t symbol_id;
    struct total total;
};

struct source {
    int64_t process_id;
    int64_t run_id;
    int64_t run_start_ns;
    int64_t boot_offset_ns;
    int64_t pid;
    struct process_clock clock;

    int64_t gpu_ids[ARENA_MAX_GPUS];
    size_t gpu_count;
    struct source_symbol *symbols;
    size_t symbol_count;
    size_t symbol_capacity;
    uint32_t last_queue; /* a cache of one */
    int64_t last_queue_id;

    bool dirty; /* something below is yet to be written */
    int64_t last_seen_ns;
    struct total calls[FUNCTION_COUNT];
    struct total locks[LOCK_OPERATION_COUNT];
    struct total unnamed_kernels;
    uint64_t settled[OPERATION_KINDS][OPERATION_STATES];
    uint64_t submitted[OPERATION_KINDS];
    uint64_t chatter_written[CHATTER_COUNT];
};

/* Garbage is brought within 73 years of boot, so that no sum of times can overflow. */
static inline int64_t source_instant(const struct source *source, uint64_t boot_ns)
{
    return (int64_t)(boot_ns & (UINT64_MAX >> 3)) + source->boot_offset_ns;
}

static inline int64_t source_stamp(struct source *source, uint64_t stamp)
{
    return source_instant(source, calibration_convert(&source->clock, stamp));
}

#endif
