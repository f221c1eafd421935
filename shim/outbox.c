#include "shim/outbox.h"

#include "shim/chunks.h"
#include "shim/session.h"

/* Each batch costs the daemon a row, so between flushes a stream waits until it has this much. */
#define FULL_BATCH_WORDS (BATCH_MAX_ROWS * 8)

static struct reader own_reader(void)
{
    return (struct reader){session.arena, session.chunk_count};
}

static uint64_t published_position(uint32_t stream)
{
    return stream_position(session.arena->streams[stream].published);
}

void outbox_rewind(struct outbox *outbox)
{
    struct reader reader = own_reader();

    outbox->names_sent = outbox->frames_sent = outbox->frames_length = 0;
    outbox->names_needed = session.arena->names_used;
    outbox->counters_sent = 0;
    for (uint32_t i = 0; i < reader_stream_count(&reader); i++)
        outbox->cursors[i] = (struct cursor){session.arena->streams[i].acknowledged, NO_CHUNK};
}

void outbox_flush(struct outbox *outbox)
{
    struct reader reader = own_reader();

    outbox->streams_to_flush = reader_stream_count(&reader);
    outbox->counters_due = true;
}

static void add_frame(struct outbox *outbox, const Gtrace__Request *request)
{
    outbox->frames_length += frame_pack(&request->base, outbox->frames + outbox->frames_length);
}

static void add_counters(struct outbox *outbox, const struct reader *reader)
{
    uint64_t sum = reader_count(reader, &outbox->counters);
    Gtrace__Request request = GTRACE__REQUEST__INIT;

    outbox->counters_due = false;
    if (sum == outbox->counters_sent)
        return;
    outbox->counters_sent = sum;
    request.body_case = GTRACE__REQUEST__BODY_COUNTERS;
    request.counters = &outbox->counters.message;
    add_frame(outbox, &request);
}

/* Adds a stream's batches. False if a flush has to come back to it for a remainder. */
static bool add_batches(struct outbox *outbox, const struct reader *reader, uint32_t stream)
{
    struct cursor *cursor = &outbox->cursors[stream];
    uint64_t published = published_position(stream);
    uint64_t least = outbox->streams_to_flush ? 1 : FULL_BATCH_WORDS;
    Gtrace__Request request = GTRACE__REQUEST__INIT;

    request.body_case = GTRACE__REQUEST__BODY_BATCH;
    request.batch = &outbox->encoder.batch;
    while (cursor->position + least <= published) {
        /* A backlog will be come back to anyway, and must not hold up the other streams. */
        if (outbox->frames_length >= OUTBOX_GATHER_BYTES)
            return cursor->position + FULL_BATCH_WORDS <= published;
        /* If the program has written over the stream, the daemon reports that at the end. */
        if (encoder_read(&outbox->encoder, reader, stream, cursor) <= 0)
            break;
        add_frame(outbox, &request);
    }
    return true;
}

static void refill(struct outbox *outbox)
{
    struct reader reader = own_reader();
    uint32_t count = reader_stream_count(&reader);

    outbox->frames_sent = outbox->frames_length = 0;
    if (outbox->counters_due)
        add_counters(outbox, &reader);
    for (uint32_t i = 0; i < count && outbox->frames_length < OUTBOX_GATHER_BYTES; i++) {
        if (!add_batches(outbox, &reader, outbox->next_stream))
            break;
        outbox->next_stream = (outbox->next_stream + 1) % count;
        if (outbox->streams_to_flush)
            outbox->streams_to_flush--;
    }
    /* Read last, so that it covers every name that the batches use. */
    outbox->names_needed = session.arena->names_used;
}

struct iovec outbox_peek(struct outbox *outbox, bool with_events)
{
    if (with_events && outbox->names_sent == outbox->names_needed &&
        outbox->frames_sent == outbox->frames_length)
        refill(outbox);
    if (outbox->names_sent < outbox->names_needed)
        return (struct iovec){session.arena->names + outbox->names_sent,
                              outbox->names_needed - outbox->names_sent};
    return (struct iovec){outbox->frames + outbox->frames_sent,
                          outbox->frames_length - outbox->frames_sent};
}

void outbox_consume(struct outbox *outbox, size_t bytes)
{
    if (outbox->names_sent < outbox->names_needed)
        outbox->names_sent += bytes;
    else
        outbox->frames_sent += bytes;
}

void outbox_acknowledge(struct outbox *outbox, uint32_t stream, uint64_t position)
{
    struct reader reader = own_reader();

    if (stream >= reader_stream_count(&reader) || position > published_position(stream) ||
        position <= session.arena->streams[stream].acknowledged)
        return;

    struct cursor *cursor = &outbox->cursors[stream];

    /* An earlier connection got further than it lived to hear. */
    if (cursor->position < position)
        cursor->position = position;
    chunks_acknowledge(stream, position, cursor);
}
