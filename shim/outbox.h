/* Decides what goes to the daemon next, and encodes it. Used under the link's lock. */
#ifndef GTRACE_SHIM_OUTBOX_H
#define GTRACE_SHIM_OUTBOX_H

#include <stdbool.h>
#include <sys/uio.h>

#include "proto/encoder.h"
#include "proto/frame.h"

/* Small frames are gathered up to this size before they are sent. */
#define OUTBOX_GATHER_BYTES (32 * 1024)

/* Zeroed, it is ready. */
struct outbox {
    size_t names_sent;
    size_t names_needed; /* before the frames can be understood */
    size_t frames_sent;
    size_t frames_length;
    uint32_t next_stream;
    uint32_t streams_to_flush;
    bool counters_due;
    uint64_t counters_sent; /* their sum */
    struct cursor cursors[ARENA_STREAMS];
    struct counters counters;
    struct encoder encoder;
    uint8_t frames[OUTBOX_GATHER_BYTES + FRAME_MAX_BYTES];
};

/* Starts again for a new connection: from the names, and from what has been acknowledged. */
void outbox_rewind(struct outbox *outbox);

/* Has everything recorded so far sent, however small the batches. */
void outbox_flush(struct outbox *outbox);

/* The next bytes to send; none if nothing is due. Only names, unless `with_events`. */
struct iovec outbox_peek(struct outbox *outbox, bool with_events);
void outbox_consume(struct outbox *outbox, size_t bytes);

/* The daemon has committed a stream up to `position`. */
void outbox_acknowledge(struct outbox *outbox, uint32_t stream, uint64_t position);

#endif
