/* How many registers a kernel is given, from its 64-byte descriptor. */
#ifndef GTRACE_SHIM_HSA_REGISTERS_H
#define GTRACE_SHIM_HSA_REGISTERS_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define DESCRIPTOR_RSRC1 48
#define DESCRIPTOR_PROPERTIES 56
#define PROPERTY_WAVE32 (1U << 10)

struct registers {
    uint32_t vgprs; /* with the accumulators, where they share one file */
    uint32_t sgprs;
};

/* `generation` is the GPU's name read as hexadecimal: 0x90a for gfx90a. */
static inline struct registers registers_decode(const void *descriptor, uint32_t generation)
{
    uint32_t rsrc1;
    uint16_t properties;

    memcpy(&rsrc1, (const char *)descriptor + DESCRIPTOR_RSRC1, sizeof rsrc1);
    memcpy(&properties, (const char *)descriptor + DESCRIPTOR_PROPERTIES, sizeof properties);

    bool rdna = generation >= 0x1000;
    bool unified_file = generation == 0x90a || (generation >= 0x940 && !rdna);
    uint32_t granule = unified_file || (rdna && properties & PROPERTY_WAVE32) ? 8 : 4;

    return (struct registers){
        .vgprs = granule * ((rsrc1 & 0x3f) + 1),
        .sgprs = rdna ? 128 : 16 * ((rsrc1 >> 6 & 0xf) / 2 + 1),
    };
}

#endif
