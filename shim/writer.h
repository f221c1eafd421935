/* The writing end of a stream. It has one user at a time. */
#ifndef GTRACE_SHIM_WRITER_H
#define GTRACE_SHIM_WRITER_H

#include <pthread.h>
#include <stdalign.h>

#include "proto/arena.h"
#include "proto/values.h"
#include "shim/base.h"

#define RANGE_STACK_DEPTH 64
#define PREFETCH_WORDS 48

/* What a thread is in the middle of, which its GPU work is attributed to. */
struct context {
    uint64_t call;  /* a serial number, or 0 */
    uint32_t range; /* a text */
    _Atomic bool paused;
};

/* A forked child finds every writer zeroed: without a stream, and without room. */
struct writer {
    alignas(64) struct arena_stream *stream;
    uint64_t *next_word;
    uint32_t room; /* words left in the chunk */
    uint32_t depth;
    uint64_t position;
    uint32_t tid;
    struct context context;
    struct arena_chunk *chunk;
    uint64_t stall_start; /* a wait for room that has yet to be recorded */
    uint64_t stall_end;
    uintptr_t places[STREAM_MAX_DEPTH]; /* where on the stack each open span has its record */
    uint64_t last_call;                 /* serial numbers */
    uint64_t last_interval;
    const void *frames[FAMILY_COUNT]; /* on the stack, of the outermost open call of each API */
    struct pushed_range {
        uint64_t start;
        uint64_t serial; /* 0 if it is not being recorded */
        uint32_t text;
    } ranges[RANGE_STACK_DEPTH];
    _Atomic bool reusable;   /* it is a thread's, and passes to another when that ends */
    pthread_mutex_t tenancy; /* robust, so that the kernel marks it when the thread ends */
};

/* What a thread has until its first event. */
extern HIDDEN struct writer writer_none;

bool writers_open(void);

/* A new stream, for good. NULL if there are none left. */
struct writer *writer_create(void);

/* A stream for the calling thread, until it ends: a new one, or one whose thread has ended, with
 * any spans that it left open. NULL if there are none left. */
struct writer *writer_lease(void);

uint32_t writer_number(const struct writer *writer);

/* NULL if the thread has had no event. */
struct writer *writer_of_thread(uint32_t tid);

/* Moves on to an empty chunk. False if the arena is full. Never waits. */
bool writer_extend(struct writer *writer);

/* Makes room for one stall in the words that each chunk keeps back. False if they are used. */
bool writer_use_reserve(struct writer *writer);

INLINE void copy_words(uint64_t *to, const uint64_t *from, uint32_t words)
{
#pragma GCC unroll 16
    for (uint32_t i = 0; i < words; i++)
        to[i] = from[i];
}

/* There must be room. Nobody sees the record until it is published. */
INLINE void writer_put(struct writer *writer, const uint64_t *record, uint32_t words)
{
    uint64_t *place = writer->next_word;

    /* A reused chunk was last in the drain thread's cache. */
    __builtin_prefetch(place + PREFETCH_WORDS, 1);
    if (words > 8)
        __builtin_prefetch(place + PREFETCH_WORDS + 8, 1);
    writer->next_word = place + words;
    writer->room -= words;
    writer->position += words;
    copy_words(place, record, words);
}

INLINE void writer_publish(struct writer *writer)
{
    atomic_store_explicit(&writer->stream->published,
                          stream_progress(writer->position, writer->depth), memory_order_release);
}

/* Puts and publishes a record, or counts it as lost. Never waits. */
void writer_append(struct writer *writer, const union record *record);

#endif
