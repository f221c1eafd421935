#include "shim/hsa/transfers.h"

#include <string.h>

#include "shim/hsa/memory.h"

#define PREFIX "__amd_rocclr_"
#define MAX_ARGUMENTS 16

/* The layouts are those of HIP 5.2 and 6.3. Arguments that fit neither leave the size unknown. */
struct transfer {
    uint64_t from; /* 0 for a fill */
    uint64_t to;
    uint64_t bytes;
};

/* From HIP 6: source, destination, bytes, two small numbers, the destination's end. Before that:
 * source, destination, their offsets, work-items, and 8 if those are bytes or else a remainder. */
static struct transfer read_copy(const uint64_t *words)
{
    uint32_t remainder = (uint32_t)words[5];

    if (words[4] >= words[1] && words[4] - words[1] <= words[2])
        return (struct transfer){words[0], words[1], words[2]};
    if (remainder == 8)
        return (struct transfer){words[0], words[1], words[4]};
    return (struct transfer){words[0], words[1],
                             remainder < 4 ? (words[4] - 1) * 4 + remainder : 0};
}

static uint64_t element_bytes(uint64_t alignment)
{
    return (uint32_t)alignment == 16 ? 16 : 4;
}

static struct transfer read_aligned_copy(const uint64_t *words)
{
    return (struct transfer){words[0], words[1], words[4] * element_bytes(words[5])};
}

static struct transfer read_box(const uint64_t *words)
{
    return (struct transfer){words[0], words[1], words[12] * words[13] * words[14]};
}

static struct transfer read_aligned_box(const uint64_t *words)
{
    struct transfer transfer = read_box(words);

    transfer.bytes *= element_bytes(words[15]);
    return transfer;
}

/* Of four destinations, for elements of 1, 2, 4 and 8 bytes, one is set. Then come the pattern, its
 * length in elements, an offset and a count. */
static struct transfer read_typed_fill(const uint64_t *words)
{
    for (unsigned shift = 0; shift < 4; shift++) {
        if (words[shift] != 0 && words[shift] == (words[0] | words[1] | words[2] | words[3]))
            return (struct transfer){0, words[shift],
                                     ((uint64_t)(uint32_t)words[5] << shift) * words[7]};
    }
    return (struct transfer){0, 0, 0};
}

/* From HIP 6: the destination, the pattern, two small numbers, the destination's end. */
static struct transfer read_fill(const uint64_t *words)
{
    if (words[0] != 0 && words[1] != 0 && words[3] > words[0])
        return (struct transfer){0, words[0], words[3] - words[0]};
    return read_typed_fill(words);
}

static struct transfer read_planar_fill(const uint64_t *words)
{
    struct transfer transfer = read_typed_fill(words);

    transfer.bytes *= words[8];
    return transfer;
}

/* A name matches as a prefix, so the general ones come last. */
static const struct {
    const char *name;
    enum transfer_sort sort;
    uint32_t least_words;
    struct transfer (*read)(const uint64_t *words);
} known[] = {
    {"copyBuffer.", TRANSFER_COPY, 5, read_copy},
    {"copyBufferAligned.", TRANSFER_COPY, 5, read_aligned_copy},
    {"copyBufferRect.", TRANSFER_COPY, 16, read_box},
    {"copyBufferRectAligned.", TRANSFER_COPY, 16, read_aligned_box},
    {"fillBufferAligned.", TRANSFER_FILL, 4, read_fill},
    {"fillBufferAligned2D.", TRANSFER_FILL, 9, read_planar_fill},
    {"copy", TRANSFER_COPY, 0, NULL},
    {"fill", TRANSFER_FILL, 0, NULL},
};

void transfer_direct(struct operation_place *place, const struct gpu *from, const struct gpu *to)
{
    place->peer_gpu = NO_GPU;
    if (from && to && from != to) {
        place->direction = COPY_P2P;
        place->peer_gpu = to->number;
    } else if (from) {
        place->direction = to ? COPY_D2D : COPY_D2H;
    } else {
        place->direction = to ? COPY_H2D : COPY_H2H;
    }
}

/* The low bits are the entry plus one, and the high ones the pairs of words that may be read. */
uint8_t transfer_recognise(const char *symbol, uint32_t argument_bytes)
{
    uint32_t pairs = (argument_bytes + 15) / 16;

    if (strncmp(symbol, PREFIX, strlen(PREFIX)) != 0)
        return 0;
    pairs = pairs < MAX_ARGUMENTS / 2 ? pairs : MAX_ARGUMENTS / 2;
    for (size_t i = 0; i < LENGTH_OF(known); i++) {
        if (strncmp(symbol + strlen(PREFIX), known[i].name, strlen(known[i].name)) == 0 &&
            2 * pairs >= known[i].least_words)
            return (uint8_t)(pairs << 4 | (i + 1));
    }
    return 0;
}

void transfer_describe(struct kernel_payload *kernel, uint8_t recognised, const void *arguments)
{
    size_t entry = (recognised & 0xf) - 1U;
    uint64_t words[MAX_ARGUMENTS] = {0};

    kernel->place.sort = known[entry].sort;
    kernel->place.direction = COPY_UNKNOWN;
    if (!known[entry].read || !arguments)
        return;
    /* Arguments are aligned to 16 bytes, so rounding up crosses into no other page. */
    memcpy(words, arguments, (size_t)(recognised >> 4) * 16);

    struct transfer transfer = known[entry].read(words);

    if (transfer.to == 0)
        return;

    const struct gpu *to = memory_owner((const void *)transfer.to);
    const struct gpu *from = transfer.from ? memory_owner((const void *)transfer.from) : to;

    kernel->bytes = transfer.bytes;
    transfer_direct(&kernel->place, from, to);
    /* The kernel may run at either end. */
    if (from && kernel->place.peer_gpu == kernel->place.gpu)
        kernel->place.peer_gpu = from->number;
}
