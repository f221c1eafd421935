/* The ground truth: one line per finished operation. Call everything with the engine locked. */
#ifndef SIMGPU_LOG_H
#define SIMGPU_LOG_H

#include <stdbool.h>
#include <stdint.h>

#include "tests/sim/queue.h"

struct operation {
    const char *kind; /* NULL for a packet that is not logged */
    const char *name;
    bool internal; /* ROCr's own work, which passes through no API table */
    uint64_t bytes;
    uint64_t start_ns;
    uint64_t end_ns;
};

/* Creates this process's file, unless it has one or directory is NULL. */
void log_open(const char *directory);
void log_close(void);

/* The line is in the file when this returns. */
void log_operation(const struct queue *queue, const struct operation *operation);

#endif
