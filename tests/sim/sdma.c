/*
 * ROCr submits a copy as: polls for its dependencies, a timestamp if profiling, one or more copy
 * packets, another timestamp, and the packets that decrement the signal and interrupt the host.
 */
#include "tests/sim/sdma.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "tests/sim/clock.h"
#include "tests/sim/events.h"
#include "tests/sim/log.h"
#include "tests/sim/memory.h"
#include "tests/sim/transfer.h"
#include "tests/sim/util.h"

enum opcode {
    OP_NOP = 0,
    OP_COPY = 1,
    OP_FENCE = 5,
    OP_TRAP = 6,
    OP_POLL = 8,
    OP_ATOMIC_ADD = 10,
    OP_TIMESTAMP = 13,
};

enum copy_layout { COPY_LINEAR = 0, COPY_RECT = 4 };

#define MAX_PACKETS_PER_POLL 256
#define NOT_YET 0

struct sdma_queue {
    struct queue base;
    /* The copy under way: start_ns is 0 before it begins, and bytes until its first packet. */
    struct operation copy;
};

static uint32_t bits(uint32_t word, unsigned first, unsigned count)
{
    return word >> first & ((UINT32_C(1) << count) - 1);
}

static uint64_t join_words(const uint32_t *words)
{
    return words[0] | (uint64_t)words[1] << 32;
}

/* Five words: the address, x and y, z and row pitch, slice pitch. Units are elements. */
static struct pitched decode_rect_side(const uint32_t *words, uint64_t element_bytes)
{
    struct pitched side = {
        .row_pitch = (bits(words[3], 13, 19) + 1) * element_bytes,
        .slice_pitch = (bits(words[4], 0, 28) + 1) * element_bytes,
    };

    side.address = join_words(words) + bits(words[2], 0, 14) * element_bytes +
                   bits(words[2], 16, 14) * side.row_pitch +
                   bits(words[3], 0, 11) * side.slice_pitch;
    return side;
}

static uint64_t copy_rect(const uint32_t *packet)
{
    uint64_t element_bytes = UINT64_C(1) << bits(packet[0], 29, 3);

    return transfer_copy_box(decode_rect_side(packet + 6, element_bytes),
                             decode_rect_side(packet + 1, element_bytes),
                             (bits(packet[11], 0, 14) + 1) * element_bytes,
                             bits(packet[11], 16, 14) + 1, bits(packet[12], 0, 11) + 1);
}

static unsigned run_copy(struct operation *copy, const uint32_t *packet)
{
    unsigned layout = bits(packet[0], 8, 8);

    if (!copy->start_ns)
        copy->start_ns = clock_now();
    if (layout == COPY_LINEAR)
        copy->bytes +=
            transfer_copy(join_words(packet + 5), join_words(packet + 3), packet[1] + UINT64_C(1));
    else if (layout == COPY_RECT)
        copy->bytes += copy_rect(packet);
    else
        sim_die("SDMA copy layout %u is not simulated", layout);
    copy->end_ns = clock_after(copy->start_ns, transfer_duration_ns(copy->bytes));
    return layout == COPY_LINEAR ? 7 : 13;
}

static bool poll_is_satisfied(const uint32_t *packet)
{
    /* The other sort polls a register, to flush a cache. */
    bool polls_memory = bits(packet[0], 31, 1);

    if (!polls_memory)
        return true;
    _Atomic uint32_t *word = memory_at(join_words(packet + 1), sizeof(*word));
    return (*word & packet[4]) == packet[3];
}

static void store_timestamp(const struct queue *queue, const uint32_t *packet, uint64_t instant_ns)
{
    uint64_t *stamp = memory_at(join_words(packet + 1), sizeof(*stamp));

    *stamp = clock_ticks(queue->gpu, instant_ns);
}

/* Returns the packet's length in words, or NOT_YET if it has to wait. */
static unsigned run_packet(struct sdma_queue *queue, const uint32_t *packet)
{
    enum opcode opcode = bits(packet[0], 0, 8);
    struct operation *copy = &queue->copy;
    uint64_t ended_ns = 0;

    if (opcode != OP_COPY && copy->bytes) {
        if (clock_now() < copy->end_ns)
            return NOT_YET;
        log_operation(&queue->base, copy);
        ended_ns = copy->end_ns;
        copy->start_ns = copy->bytes = 0;
    }

    switch (opcode) {
    case OP_NOP:
        return 1 + bits(packet[0], 16, 14);
    case OP_COPY:
        return run_copy(copy, packet);
    case OP_FENCE:
        *(_Atomic uint32_t *)memory_at(join_words(packet + 1), sizeof(uint32_t)) = packet[3];
        return 4;
    case OP_TRAP:
        events_set(bits(packet[1], 0, 28));
        return 2;
    case OP_POLL:
        return poll_is_satisfied(packet) ? 6 : NOT_YET;
    case OP_ATOMIC_ADD:
        *(_Atomic uint64_t *)memory_at(join_words(packet + 1), sizeof(uint64_t)) +=
            join_words(packet + 3);
        return 8;
    case OP_TIMESTAMP:
        if (!ended_ns)
            copy->start_ns = clock_now();
        store_timestamp(&queue->base, packet, ended_ns ? ended_ns : copy->start_ns);
        return 3;
    }
    sim_die("SDMA opcode %u is not simulated", opcode);
}

/* ROCr moves the write index and rings together and in order, so the doorbell adds nothing. */
static bool poll_queue(struct queue *base, uint64_t *due_ns)
{
    struct sdma_queue *queue = (struct sdma_queue *)base;
    unsigned packets = 0;

    for (; packets < MAX_PACKETS_PER_POLL && *base->read_index < *base->write_index; packets++) {
        const void *packet = (const char *)base->ring + *base->read_index % base->ring_bytes;
        unsigned words = run_packet(queue, packet);

        if (words == NOT_YET)
            break;
        *base->read_index += words * sizeof(uint32_t);
    }
    if (queue->copy.bytes)
        *due_ns = min_u64(*due_ns, queue->copy.end_ns);
    return packets > 0;
}

struct queue *sdma_new_queue(void)
{
    struct sdma_queue *queue = sim_allocated(calloc(1, sizeof(*queue)));

    queue->base.poll = poll_queue;
    queue->copy.kind = "copy";
    queue->copy.name = "sdma";
    return &queue->base;
}
