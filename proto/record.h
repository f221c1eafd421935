/*
 * Records: what the shim writes to its arena, in 64-bit words.
 *
 * A record is a header, its times, and a payload. Header and payload make up its "detail", which
 * tends to repeat, and so is sent once per batch and stored once. Payloads therefore have no
 * uninitialised padding.
 *
 * Host times are "stamps": TSC ticks or nanoseconds, as the process's Hello says. GPU times are
 * always nanoseconds of the host's CLOCK_BOOTTIME.
 */
#ifndef GTRACE_PROTO_RECORD_H
#define GTRACE_PROTO_RECORD_H

#include <stdbool.h>
#include <stdint.h>

#define WORDS_OF(type) (sizeof(type) / sizeof(uint64_t))

#define CALL_MAX_ARGUMENTS 12

enum record_kind {
    /* Spans of a thread. The end is 0 if there was none. */
    RECORD_CALL = 1,
    RECORD_LOCK = 2,
    RECORD_STALL = 3, /* the thread waited for room in the arena */
    /* Operations of a GPU. The numbers are also those of schema.sql. */
    RECORD_KERNEL = 4,
    RECORD_BARRIER = 5,
    RECORD_COPY = 6,
    /* Facts. */
    RECORD_THREAD = 7,
    RECORD_QUEUE = 8, /* once when created, without an end, and again when destroyed */
    RECORD_KIND_END
};

#define OPERATION_KINDS 3

struct record_header {
    uint8_t kind;
    uint8_t words; /* of the whole record */
    uint16_t code; /* enum function, enum lock_operation or enum operation_state */
    uint32_t tid;
};

struct call_payload {
    uint64_t result;
    uint64_t arguments[CALL_MAX_ARGUMENTS]; /* the record ends after those that there are */
};

/* X(name, kind of lock). Stored as names, so the order is free. */
#define LOCK_OPERATIONS(X)                                                                         \
    X(pthread_mutex_lock, mutex)                                                                   \
    X(pthread_mutex_timedlock, mutex)                                                              \
    X(pthread_mutex_clocklock, mutex)                                                              \
    X(pthread_mutex_trylock, mutex)                                                                \
    X(pthread_mutex_unlock, mutex)

enum lock_operation {
#define X(name, kind) LOCK_##name,
    LOCK_OPERATIONS(X)
#undef X
        LOCK_OPERATION_COUNT
};

struct lock_payload {
    uint64_t address;
    uint32_t holder_tid; /* 0 if unknown */
    int16_t result;
    uint16_t contended;
};

struct thread_payload {
    char name[16];
};

struct queue_payload {
    uint32_t queue; /* numbered from 1 in each process */
    uint32_t gpu;
    uint64_t size;
};

struct span_record {
    struct record_header header;
    uint64_t start;
    uint64_t end;
    union {
        struct call_payload call;
        struct lock_payload lock;
        struct thread_payload thread;
        struct queue_payload queue;
    };
};

#define SPAN_LEAD_WORDS 3
#define SPAN_WORDS(payload) (SPAN_LEAD_WORDS + WORDS_OF(struct payload))
#define CALL_WORDS(arguments) (SPAN_LEAD_WORDS + 1 + (arguments))
#define RECORD_MAX_WORDS WORDS_OF(struct span_record)

enum operation_state { OPERATION_UNFINISHED, OPERATION_DONE, OPERATION_UNTIMED, OPERATION_STATES };
enum barrier_kind { BARRIER_AND, BARRIER_OR, BARRIER_VALUE, BARRIER_KINDS };
enum copy_direction { COPY_H2H, COPY_H2D, COPY_D2H, COPY_D2D, COPY_P2P, COPY_DIRECTIONS };

#define NO_GPU UINT16_MAX
#define NO_SYMBOL UINT32_MAX

/* How every operation's payload begins. */
struct operation_place {
    uint64_t signal; /* the program's completion signal, or 0 */
    uint32_t queue;  /* 0 for a copy */
    uint16_t gpu;
    uint16_t header; /* the AQL packet's */
};

struct kernel_payload {
    struct operation_place place;
    uint32_t symbol;
    uint32_t lds_bytes;
    uint32_t scratch_bytes;
    uint32_t grid[3];
    uint16_t workgroup[3];
    uint16_t unused;
};

struct barrier_payload {
    struct operation_place place;
    uint64_t kind;
};

struct copy_payload {
    struct operation_place place;
    uint64_t bytes;
    uint32_t direction;
    uint32_t peer_gpu; /* where a p2p copy goes */
};

struct operation_record {
    struct record_header header;
    uint64_t start; /* both 0 unless the operation is done */
    uint64_t end;
    uint64_t submit; /* a stamp */
    union {
        struct operation_place place;
        struct kernel_payload kernel;
        struct barrier_payload barrier;
        struct copy_payload copy;
    };
};

#define OPERATION_LEAD_WORDS 4
#define OPERATION_WORDS(payload) (OPERATION_LEAD_WORDS + WORDS_OF(struct payload))

union record {
    struct record_header header;
    struct span_record span;
    struct operation_record operation;
    uint64_t words[RECORD_MAX_WORDS];
};

static inline bool record_is_operation(uint32_t kind)
{
    return kind >= RECORD_KERNEL && kind < RECORD_KERNEL + OPERATION_KINDS;
}

/* How many words come before the payload. */
static inline uint32_t record_lead_words(uint32_t kind)
{
    return record_is_operation(kind) ? OPERATION_LEAD_WORDS : SPAN_LEAD_WORDS;
}

/* Whether the kind exists and the length suits it. */
static inline bool record_header_is_sound(struct record_header header)
{
    static const uint8_t fixed_words[RECORD_KIND_END] = {
        [RECORD_LOCK] = SPAN_WORDS(lock_payload),
        [RECORD_STALL] = SPAN_LEAD_WORDS,
        [RECORD_KERNEL] = OPERATION_WORDS(kernel_payload),
        [RECORD_BARRIER] = OPERATION_WORDS(barrier_payload),
        [RECORD_COPY] = OPERATION_WORDS(copy_payload),
        [RECORD_THREAD] = SPAN_WORDS(thread_payload),
        [RECORD_QUEUE] = SPAN_WORDS(queue_payload),
    };

    if (header.kind == RECORD_CALL)
        return header.words >= CALL_WORDS(0) && header.words <= RECORD_MAX_WORDS;
    return header.kind != 0 && header.kind < RECORD_KIND_END &&
           header.words == fixed_words[header.kind];
}

#endif
