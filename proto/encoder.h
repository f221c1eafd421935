/* Turns records into the columns of a Batch. The shim and the daemon's salvage share it. */
#ifndef GTRACE_PROTO_ENCODER_H
#define GTRACE_PROTO_ENCODER_H

#include <stddef.h>
#include <stdint.h>

#include "proto/gtrace.pb-c.h"
#include "proto/reader.h"

#define BATCH_ROW_BITS 12
#define BATCH_MAX_ROWS (1 << BATCH_ROW_BITS)

/* Large: keep it off the stack. It needs no initialising. */
struct encoder {
    Gtrace__Batch batch;
    const union record *records[BATCH_MAX_ROWS];

    Gtrace__Columns groups[RECORD_KIND_END];
    Gtrace__Columns *group_list[RECORD_KIND_END];
    int64_t start[BATCH_MAX_ROWS];
    uint64_t duration[BATCH_MAX_ROWS];
    int64_t submit[BATCH_MAX_ROWS];
    int64_t serial[BATCH_MAX_ROWS];
    uint32_t detail[BATCH_MAX_ROWS];
    uint64_t details[BATCH_MAX_ROWS * RECORD_MAX_WORDS];

    /* The details seen in this group, by hash. A collision only repeats a detail. */
    uint16_t seen[2 * BATCH_MAX_ROWS];
    const union record *first_with[BATCH_MAX_ROWS];
};

/* Fills `batch.groups` from the first `count` of `records`, whose headers must be sound. */
void encoder_group(struct encoder *encoder, size_t count);

/* Fills `batch` with what follows the cursor in a stream. Returns as reader_next does. */
int encoder_read(struct encoder *encoder, const struct reader *reader, uint32_t stream,
                 struct cursor *cursor);

static inline uint64_t detail_hash(uint64_t header, const uint64_t *payload, size_t words)
{
    uint64_t hash = header;

    for (size_t i = 0; i < words; i++)
        hash = (hash << 23 | hash >> 41) + payload[i];
    hash = (hash ^ hash >> 32) * 0x9e3779b97f4a7c15;
    return hash >> 32;
}

#endif
