#include "proto/reader.h"

#include <string.h>

#define PREFETCH_BYTES 768

/* Moves the cursor to the chunk that holds its position, and finds where that chunk's published
 * words end. NULL if there is no such chunk. */
static const struct arena_chunk *locate(const struct reader *reader, struct cursor *cursor,
                                        uint64_t published, uint64_t *limit)
{
    for (uint32_t hops = 0; hops < reader->chunk_count; hops++) {
        if (cursor->chunk == NO_CHUNK || cursor->chunk >= reader->chunk_count)
            return NULL;

        const struct arena_chunk *chunk = &reader->arena->chunks[cursor->chunk];
        uint32_t next = atomic_load_explicit(&chunk->next, memory_order_acquire);

        if (chunk->base > cursor->position)
            return NULL;
        *limit = published;
        if (next != NO_CHUNK && chunk->base + chunk->used < published)
            *limit = chunk->base + chunk->used;
        if (*limit - chunk->base > CHUNK_WORDS)
            return NULL;
        if (cursor->position < *limit)
            return chunk;
        cursor->chunk = next;
    }
    return NULL;
}

int reader_next(const struct reader *reader, uint32_t stream, struct cursor *cursor,
                const union record **records, int capacity)
{
    const struct arena_stream *source = &reader->arena->streams[stream];
    uint64_t published =
        stream_position(atomic_load_explicit(&source->published, memory_order_acquire));
    uint64_t end = cursor->position + (uint64_t)capacity * RECORD_MAX_WORDS;
    int count = 0;

    if (cursor->chunk == NO_CHUNK)
        cursor->chunk = atomic_load_explicit(&source->oldest, memory_order_acquire);
    while (cursor->position < published) {
        uint64_t limit;
        const struct arena_chunk *chunk = locate(reader, cursor, published, &limit);

        if (!chunk)
            return count ? count : -1;
        while (cursor->position < limit) {
            const union record *record =
                (const union record *)&chunk->words[cursor->position - chunk->base];
            struct record_header header = record->header;

            /* Each header tells where the next is, so the misses would come one at a time. */
            __builtin_prefetch((const char *)record + PREFETCH_BYTES);
            __builtin_prefetch((const char *)record + PREFETCH_BYTES + 64);
            if (!record_header_is_sound(header) || header.words > limit - cursor->position)
                return count ? count : -1;
            if (count == capacity || (count && cursor->position + header.words > end))
                return count;
            if (count && header.tid != records[0]->header.tid && !record_is_operation(header.kind))
                return count;
            records[count++] = record;
            cursor->position += header.words;
        }
    }
    return count;
}

uint32_t reader_stream_count(const struct reader *reader)
{
    uint32_t count = atomic_load_explicit(&reader->arena->streams_used, memory_order_acquire);

    return count < ARENA_STREAMS ? count : ARENA_STREAMS;
}

static uint64_t add_up(uint64_t *totals, const _Atomic uint64_t *counts, size_t length)
{
    uint64_t sum = 0;

    for (size_t i = 0; i < length; i++) {
        uint64_t count = atomic_load_explicit(&counts[i], memory_order_relaxed);

        totals[i] += count;
        sum += count;
    }
    return sum;
}

static uint64_t list_losses(const struct arena *arena, struct counters *counters)
{
    uint64_t sum = 0;

    for (uint32_t subject = 0; subject < LOSS_SUBJECT_COUNT; subject++) {
        for (uint32_t reason = 0; reason < SHIM_LOSS_REASONS; reason++) {
            const struct arena_loss *source = &arena->losses[subject][reason];
            uint64_t count = source->count;
            Gtrace__Loss *loss = &counters->losses[counters->message.n_losses];

            if (count == 0)
                continue;
            gtrace__loss__init(loss);
            loss->subject = subject;
            loss->reason = reason;
            loss->count = count;
            loss->first = source->first;
            loss->last = source->last;
            counters->loss_list[counters->message.n_losses++] = loss;
            sum += count;
        }
    }
    return sum;
}

uint64_t reader_count(const struct reader *reader, struct counters *counters)
{
    uint32_t stream_count = reader_stream_count(reader);
    uint64_t sum = 0;

    gtrace__counters__init(&counters->message);
    counters->message.n_chatter = CHATTER_COUNT;
    counters->message.chatter = memset(counters->chatter, 0, sizeof counters->chatter);
    counters->message.n_submitted = OPERATION_KINDS;
    counters->message.submitted = memset(counters->submitted, 0, sizeof counters->submitted);
    counters->message.n_skipped = OPERATION_KINDS;
    counters->message.skipped = memset(counters->skipped, 0, sizeof counters->skipped);
    counters->message.losses = counters->loss_list;

    for (uint32_t i = 0; i < stream_count; i++) {
        const struct arena_stream *stream = &reader->arena->streams[i];

        sum += add_up(counters->chatter, stream->chatter, CHATTER_COUNT);
        sum += add_up(counters->submitted, stream->submitted, OPERATION_KINDS);
        sum += add_up(counters->skipped, stream->skipped, OPERATION_KINDS);
    }
    return sum + list_losses(reader->arena, counters);
}
