/* AQL packets. */
#ifndef SIMGPU_PACKET_H
#define SIMGPU_PACKET_H

#include <hsa/hsa.h>
#include <stdint.h>

enum vendor_format { VENDOR_PM4 = 1, VENDOR_BARRIER_VALUE = 2 };

union packet {
    hsa_kernel_dispatch_packet_t dispatch;
    hsa_barrier_and_packet_t barrier; /* barrier-OR is laid out alike */
    struct {
        uint16_t header;
        uint8_t format;
        /* The rest is the barrier-value format, which ROCm 5.2's headers lack. */
        hsa_signal_t signal;
        hsa_signal_value_t value;
        hsa_signal_value_t mask;
        uint32_t condition;
    } vendor;
};

static inline hsa_packet_type_t packet_type(uint16_t header)
{
    return header & ((1 << HSA_PACKET_HEADER_WIDTH_TYPE) - 1);
}

#endif
