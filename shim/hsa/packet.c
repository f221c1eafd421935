#include "shim/hsa/packet.h"

#include <string.h>

#include "shim/hsa/signals.h"

/* Byte 2 of a vendor's packet. */
enum { FORMAT_BARRIER_VALUE = 2, FORMAT_CLUSTERED = 3, FORMAT_CLUSTERED_INDIRECT = 4 };

/* What a clustered dispatch has in place of the grid. */
struct clusters {
    uint32_t count_x;
    uint16_t count_y;
    uint16_t count_z;
    uint8_t size[3];
};

static uint8_t type_of(const hsa_kernel_dispatch_packet_t *packet)
{
    return packet->header & 0xff;
}

/* 0 if the packet is of no kind that gtrace knows. */
static uint32_t kind_of(const hsa_kernel_dispatch_packet_t *packet)
{
    uint8_t format = packet->setup & 0xff;

    switch (type_of(packet)) {
    case HSA_PACKET_TYPE_KERNEL_DISPATCH:
        return RECORD_KERNEL;
    case HSA_PACKET_TYPE_BARRIER_AND:
    case HSA_PACKET_TYPE_BARRIER_OR:
        return RECORD_BARRIER;
    case HSA_PACKET_TYPE_VENDOR_SPECIFIC:
        if (format == FORMAT_CLUSTERED || format == FORMAT_CLUSTERED_INDIRECT)
            return RECORD_KERNEL;
        return format == FORMAT_BARRIER_VALUE ? RECORD_BARRIER : 0;
    default:
        return 0;
    }
}

static void describe_kernel(struct kernel_payload *kernel, struct queue *queue,
                            const hsa_kernel_dispatch_packet_t *packet)
{
    kernel->symbol = kernels_symbol(&queue->kernels, packet->kernel_object);
    kernel->lds_bytes = packet->group_segment_size;
    kernel->scratch_bytes = packet->private_segment_size;
    kernel->workgroup[0] = packet->workgroup_size_x;
    kernel->workgroup[1] = packet->workgroup_size_y;
    kernel->workgroup[2] = packet->workgroup_size_z;
    kernel->unused = 0;
    kernel->grid[0] = packet->grid_size_x;
    kernel->grid[1] = packet->grid_size_y;
    kernel->grid[2] = packet->grid_size_z;
    if (unlikely(type_of(packet) == HSA_PACKET_TYPE_VENDOR_SPECIFIC)) {
        struct clusters clusters;

        memcpy(&clusters, kernel->grid, sizeof clusters);
        kernel->grid[0] = clusters.count_x * clusters.size[0] * kernel->workgroup[0];
        kernel->grid[1] = (uint32_t)clusters.count_y * clusters.size[1] * kernel->workgroup[1];
        kernel->grid[2] = (uint32_t)clusters.count_z * clusters.size[2] * kernel->workgroup[2];
    }
}

static enum barrier_kind barrier_kind_of(const hsa_kernel_dispatch_packet_t *packet)
{
    if (type_of(packet) == HSA_PACKET_TYPE_VENDOR_SPECIFIC)
        return BARRIER_VALUE;
    return type_of(packet) == HSA_PACKET_TYPE_BARRIER_OR ? BARRIER_OR : BARRIER_AND;
}

/* A program that zeroed its ring once, and never sets the signal, finds ours there next lap. */
static void clear_leftover(hsa_kernel_dispatch_packet_t *packet)
{
    if (packet->completion_signal.handle != 0 && signals_is_ours(packet->completion_signal.handle))
        packet->completion_signal.handle = 0;
}

void packet_treat(struct queue *queue, uint64_t index, uint32_t tid, uint64_t stamp)
{
    hsa_kernel_dispatch_packet_t *packet = packet_at(queue, index);
    uint32_t kind = kind_of(packet);

    if (unlikely(kind == 0)) {
        packet_skip(queue, index, BECAUSE_UNKNOWN_PACKET);
        return;
    }
    clear_leftover(packet);

    struct operation *operation = lane_take(queue->lane, kind);

    if (unlikely(!operation))
        return;

    struct operation_record *record = &operation->flight->record;
    uint8_t words =
        kind == RECORD_KERNEL ? OPERATION_WORDS(kernel_payload) : OPERATION_WORDS(barrier_payload);

    record->header = (struct record_header){(uint8_t)kind, words, OPERATION_UNFINISHED, tid};
    record->submit = stamp;
    record->place = (struct operation_place){packet->completion_signal.handle, queue->number,
                                             queue->gpu->number, packet->header};
    if (kind == RECORD_KERNEL)
        describe_kernel(&record->kernel, queue, packet);
    else
        record->barrier.kind = barrier_kind_of(packet);
    operation->gpu = queue->gpu;
    lane_launch(queue->lane, operation);

    if (packet->completion_signal.handle != 0)
        signals_borrow(operation, queue->lane);
    else if (likely(operation->own_signal) || (operation->own_signal = signals_create()))
        packet->completion_signal.handle = (uintptr_t)operation->own_signal;
    else
        operation_settle_untimed(operation, BECAUSE_NO_SIGNAL);
}

void packet_skip(struct queue *queue, uint64_t index, enum loss_reason reason)
{
    clear_leftover(packet_at(queue, index));
    session_lose(LOST_PACKETS, reason, 1);
}
