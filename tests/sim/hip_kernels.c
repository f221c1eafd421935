#include "tests/sim/hip_kernels.h"

#include <string.h>

#include "tests/sim/memory.h"
#include "tests/sim/transfer.h"

#define NAME_PREFIX "__amd_rocclr_"
/* HIP 6 changed two kernels' arguments but not their names. It also moved to this format. */
#define HIP6_CODE_OBJECT_VERSION 5

/* Origins and size count elements, whose width the last argument implies. */
struct linear_arguments {
    uint64_t from, to;
    uint64_t from_origin, to_origin;
    uint64_t size;
    uint32_t remainder_or_alignment;
};

struct rect_side {
    uint64_t row_pitch, slice_pitch, origin, unused;
};

struct rect_arguments {
    uint64_t from, to;
    uint64_t padding[2];
    struct rect_side from_side, to_side;
    uint64_t width, rows, slices, alignment;
};

static uint64_t aligned_element_bytes(uint64_t alignment)
{
    return alignment == 16 ? 16 : 4;
}

static uint64_t copy_hip5(uint64_t arguments)
{
    const struct linear_arguments *args = memory_at(arguments, sizeof(*args));
    uint32_t remainder = args->remainder_or_alignment;
    /* Size counts work-items: a byte each, or a word each but for the last. */
    uint64_t bytes = remainder == 8 ? args->size : (args->size - 1) * 4 + remainder;

    return transfer_copy(args->to + args->to_origin, args->from + args->from_origin, bytes);
}

static uint64_t copy_hip6(uint64_t arguments)
{
    const struct {
        uint64_t from, to, bytes;
    } *args = memory_at(arguments, sizeof(*args));

    return transfer_copy(args->to, args->from, args->bytes);
}

static uint64_t copy_aligned(uint64_t arguments)
{
    const struct linear_arguments *args = memory_at(arguments, sizeof(*args));
    uint64_t element = aligned_element_bytes(args->remainder_or_alignment);

    return transfer_copy(args->to + args->to_origin * element,
                         args->from + args->from_origin * element, args->size * element);
}

static struct pitched in_bytes(uint64_t base, struct rect_side side, uint64_t element)
{
    return (struct pitched){base + side.origin * element, side.row_pitch * element,
                            side.slice_pitch * element};
}

static uint64_t copy_rect(uint64_t arguments, bool aligned)
{
    const struct rect_arguments *args = memory_at(arguments, sizeof(*args));
    uint64_t element = aligned ? aligned_element_bytes(args->alignment) : 1;

    return transfer_copy_box(in_bytes(args->to, args->to_side, element),
                             in_bytes(args->from, args->from_side, element), args->width * element,
                             args->rows, args->slices);
}

static uint64_t fill_hip5(uint64_t arguments)
{
    const struct {
        uint64_t to_by_width[4]; /* for elements of 1, 2, 4 and 8 bytes; one is set */
        uint64_t pattern;
        uint32_t pattern_elements;
        uint64_t origin, repeats;
    } *args = memory_at(arguments, sizeof(*args));
    unsigned shift = 3;

    while (shift > 0 && !args->to_by_width[shift])
        shift--;
    uint64_t pattern_bytes = (uint64_t)args->pattern_elements << shift;
    return transfer_fill(args->to_by_width[shift] + (args->origin << shift),
                         args->repeats * pattern_bytes, memory_at(args->pattern, pattern_bytes),
                         pattern_bytes);
}

static uint64_t fill_hip6(uint64_t arguments)
{
    const struct {
        uint64_t to, pattern;
        uint32_t pattern_elements, element_bytes;
        uint64_t end;
    } *args = memory_at(arguments, sizeof(*args));
    uint64_t pattern_bytes = (uint64_t)args->pattern_elements * args->element_bytes;

    return transfer_fill(args->to, args->end - args->to, memory_at(args->pattern, pattern_bytes),
                         pattern_bytes);
}

uint64_t hip_kernels_run(const struct kernel_symbol *symbol, uint64_t arguments)
{
    if (strncmp(symbol->name, NAME_PREFIX, strlen(NAME_PREFIX)) != 0)
        return 0;
    const char *name = symbol->name + strlen(NAME_PREFIX);
    bool is_hip6 = symbol->code_object_version >= HIP6_CODE_OBJECT_VERSION;

    if (strcmp(name, "copyBuffer") == 0)
        return is_hip6 ? copy_hip6(arguments) : copy_hip5(arguments);
    if (strcmp(name, "copyBufferAligned") == 0)
        return copy_aligned(arguments);
    if (strcmp(name, "copyBufferRect") == 0)
        return copy_rect(arguments, false);
    if (strcmp(name, "copyBufferRectAligned") == 0)
        return copy_rect(arguments, true);
    if (strcmp(name, "fillBufferAligned") == 0)
        return is_hip6 ? fill_hip6(arguments) : fill_hip5(arguments);
    return 0;
}
