#include "tests/sim/transfer.h"

#include <string.h>

#include "tests/sim/memory.h"
#include "tests/sim/util.h"

#define SETUP_NS 1000
#define BYTES_PER_NS 10

uint64_t transfer_copy(uint64_t to, uint64_t from, uint64_t bytes)
{
    if (bytes)
        memmove(memory_at(to, bytes), memory_at(from, bytes), bytes);
    return bytes;
}

static uint64_t row_address(struct pitched side, uint64_t row, uint64_t slice)
{
    return side.address + row * side.row_pitch + slice * side.slice_pitch;
}

uint64_t transfer_copy_box(struct pitched to, struct pitched from, uint64_t row_bytes,
                           uint64_t rows, uint64_t slices)
{
    for (uint64_t slice = 0; slice < slices; slice++) {
        for (uint64_t row = 0; row < rows; row++)
            transfer_copy(row_address(to, row, slice), row_address(from, row, slice), row_bytes);
    }
    return row_bytes * rows * slices;
}

uint64_t transfer_fill(uint64_t to, uint64_t bytes, const void *pattern, uint64_t pattern_bytes)
{
    if (!bytes || !pattern_bytes)
        return 0;
    char *target = memory_at(to, bytes);

    memcpy(target, pattern, min_u64(pattern_bytes, bytes));
    for (uint64_t filled = pattern_bytes; filled < bytes; filled *= 2)
        memcpy(target + filled, target, min_u64(filled, bytes - filled));
    return bytes;
}

uint64_t transfer_duration_ns(uint64_t bytes)
{
    return SETUP_NS + bytes / BYTES_PER_NS;
}
