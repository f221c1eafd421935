/* Random sound records, and the rows that they must become. Only this knows their payloads. */
#ifndef GTRACE_TESTS_FUZZ_EVENTS_H
#define GTRACE_TESTS_FUZZ_EVENTS_H

#include <stddef.h>

#include "proto/record.h"
#include "tests/fuzz/random.h"

/* How many of each the process must have named. */
#define EVENT_GPUS 2
#define EVENT_SYMBOLS 3
#define EVENT_MODULES 2

#define NO_DURATION (-1)

struct row {
    int64_t kind;
    int64_t tid;
    int64_t began; /* started or submitted, in CLOCK_BOOTTIME */
    int64_t duration;
    int64_t mark; /* a value from the payload */
};

enum event_sort { THREAD_SPAN, INTERVAL, GPU_OPERATION, FACT };

/* Makes a record, whose stamps are nanoseconds, and whose serial number is left to the caller.
 * Returns its row, of kind 0 if it has none. */
struct row event_make(struct random *random, enum event_sort sort, uint32_t tid, bool ended,
                      union record *record);

/* Reads the rows of the rig's database, in no order. Returns how many there are. */
size_t events_stored(struct row *rows, size_t capacity);

#endif
