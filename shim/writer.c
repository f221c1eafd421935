#include "shim/writer.h"

#include <errno.h>
#include <linux/futex.h>
#include <string.h>

#include "shim/chunks.h"
#include "shim/drain.h"
#include "shim/locks/glibc.h"
#include "shim/session.h"

#define RESERVE_WORDS SPAN_LEAD_WORDS
#define SERIAL_BITS 42 /* of a serial number; the rest is the stream's */

struct writer writer_none;

static struct writer *writers;

bool writers_open(void)
{
    writers = allocate_pages(ARENA_STREAMS * sizeof *writers);
    return writers != NULL;
}

struct writer *writer_create(void)
{
    uint32_t number = session.arena->streams_used;

    do {
        if (number >= ARENA_STREAMS)
            return NULL;
    } while (!atomic_compare_exchange_weak(&session.arena->streams_used, &number, number + 1));
    writers[number].stream = &session.arena->streams[number];
    writers[number].last_call = writers[number].last_interval = (uint64_t)number << SERIAL_BITS;
    return &writers[number];
}

static struct writer *take_over(void)
{
    uint32_t count = session.arena->streams_used;

    for (struct writer *writer = writers; writer < writers + count; writer++) {
        if (writer->reusable && mutex_lock_word(&writer->tenancy) & FUTEX_OWNER_DIED &&
            glibc_mutex_trylock(&writer->tenancy) == EOWNERDEAD) {
            pthread_mutex_consistent(&writer->tenancy);
            writer->context = (struct context){0};
            memset(writer->frames, 0, sizeof writer->frames);
            memset(writer->ranges, 0, sizeof writer->ranges);
            return writer;
        }
    }
    return NULL;
}

/*
 * A TLS destructor would be the usual way to learn of a thread's end. But registering one can
 * allocate, and events can follow the last of them.
 */
struct writer *writer_lease(void)
{
    struct writer *writer = take_over();
    pthread_mutexattr_t robust;

    if (writer)
        return writer;
    writer = writer_create();
    if (!writer)
        return NULL;
    pthread_mutexattr_init(&robust);
    pthread_mutexattr_setrobust(&robust, PTHREAD_MUTEX_ROBUST);
    writer->reusable = pthread_mutex_init(&writer->tenancy, &robust) == 0 &&
                       glibc_mutex_trylock(&writer->tenancy) == 0;
    return writer;
}

uint32_t writer_number(const struct writer *writer)
{
    return (uint32_t)(writer - writers);
}

struct writer *writer_of_thread(uint32_t tid)
{
    for (struct writer *writer = writers; writer < writers + session.arena->streams_used;
         writer++) {
        if (writer->tid == tid && !(mutex_lock_word(&writer->tenancy) & FUTEX_OWNER_DIED))
            return writer;
    }
    return NULL;
}

bool writer_extend(struct writer *writer)
{
    uint32_t number = chunks_take();

    drain_nudge();
    if (number == NO_CHUNK)
        return false;

    struct arena_chunk *chunk = &session.arena->chunks[number];

    chunk->base = writer->position;
    atomic_store_explicit(&chunk->next, NO_CHUNK, memory_order_relaxed);
    if (writer->chunk) {
        writer->chunk->used = (uint32_t)(writer->position - writer->chunk->base);
        atomic_store_explicit(&writer->chunk->next, number, memory_order_release);
    } else {
        atomic_store_explicit(&writer->stream->oldest, number, memory_order_release);
    }
    writer->chunk = chunk;
    writer->next_word = chunk->words;
    writer->room = CHUNK_WORDS - RESERVE_WORDS;
    return true;
}

bool writer_use_reserve(struct writer *writer)
{
    if (!writer->chunk || writer->position - writer->chunk->base > CHUNK_WORDS - RESERVE_WORDS)
        return false;
    writer->room = RESERVE_WORDS;
    return true;
}

void writer_append(struct writer *writer, const union record *record)
{
    if (writer->room >= record->header.words || writer_extend(writer))
        writer_put(writer, record->words, record->header.words);
    else
        session_lose(loss_subject_of(record->header.kind), BECAUSE_ARENA_FULL, 1);
    writer_publish(writer);
}
