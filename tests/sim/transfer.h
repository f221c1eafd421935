/* Moving data on the GPU's behalf. Addresses are the GPU's; each call returns the bytes written. */
#ifndef SIMGPU_TRANSFER_H
#define SIMGPU_TRANSFER_H

#include <stdint.h>

/* One side of a three-dimensional copy; pitches are in bytes. */
struct pitched {
    uint64_t address;
    uint64_t row_pitch;
    uint64_t slice_pitch;
};

uint64_t transfer_copy(uint64_t to, uint64_t from, uint64_t bytes);
uint64_t transfer_copy_box(struct pitched to, struct pitched from, uint64_t row_bytes,
                           uint64_t rows, uint64_t slices);
uint64_t transfer_fill(uint64_t to, uint64_t bytes, const void *pattern, uint64_t pattern_bytes);

/* How long the simulated GPU takes over that many bytes. */
uint64_t transfer_duration_ns(uint64_t bytes);

#endif
