#include "shim/hsa/packet.h"

#include <string.h>

#include "shim/hsa/signals.h"
#include "shim/hsa/transfers.h"
#include "shim/settings.h"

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
    uint64_t identity = kernels_identify(&queue->kernels, packet->kernel_object);

    kernel->symbol = (uint32_t)identity;
    kernel->bytes = 0;
    if (unlikely(identity >> 32) && settings_trace(FAMILY_COPIES))
        transfer_describe(kernel, (uint8_t)(identity >> 32), packet->kernarg_address);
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

/* A barrier-value packet has its one signal where the others have their first. */
static void describe_barrier(struct barrier_payload *barrier,
                             const hsa_kernel_dispatch_packet_t *packet)
{
    bool by_value = type_of(packet) == HSA_PACKET_TYPE_VENDOR_SPECIFIC;
    hsa_barrier_and_packet_t copy;
    size_t count = 0;

    memcpy(&copy, packet, sizeof copy);
    memset(barrier->dependencies, 0, sizeof barrier->dependencies);
    for (size_t i = 0; i < (by_value ? 1 : MAX_DEPENDENCIES); i++) {
        if (copy.dep_signal[i].handle != 0)
            barrier->dependencies[count++] = copy.dep_signal[i].handle;
    }
    barrier->place.sort = type_of(packet) == HSA_PACKET_TYPE_BARRIER_OR ? BARRIER_OR : BARRIER_AND;
    if (by_value)
        barrier->place.sort = BARRIER_VALUE;
}

/* A program that zeroed its ring once, and never sets the signal, finds ours there next lap. */
static void clear_leftover(hsa_kernel_dispatch_packet_t *packet)
{
    if (packet->completion_signal.handle != 0 && signals_is_ours(packet->completion_signal.handle))
        packet->completion_signal.handle = 0;
}

static void pass_on(hsa_kernel_dispatch_packet_t *packet)
{
    clear_leftover(packet);
    if (packet->completion_signal.handle != 0)
        signals_disown(packet->completion_signal.handle);
}

bool packets_are_traced(void)
{
    return settings_trace(FAMILY_KERNELS) || settings_trace(FAMILY_COPIES);
}

static bool is_transfer(struct queue *queue, const hsa_kernel_dispatch_packet_t *packet)
{
    return kind_of(packet) == RECORD_KERNEL &&
           kernels_identify(&queue->kernels, packet->kernel_object) >> 32;
}

void packet_treat(struct queue *queue, hsa_kernel_dispatch_packet_t *packet, struct origin origin,
                  uint64_t stamp)
{
    uint32_t kind = kind_of(packet);
    struct operation *operation = NULL;

    if (unlikely(!settings_trace(FAMILY_KERNELS)) && !is_transfer(queue, packet)) {
        pass_on(packet);
        return;
    }
    if (unlikely(kind == 0)) {
        if (gate_is_open(origin.paused))
            session_lose(LOST_PACKETS, BECAUSE_UNKNOWN_PACKET, 1);
    } else if (likely(gate_admits(origin.paused))) {
        operation = lane_take(queue->lane, kind);
    } else {
        lane_skip(queue->lane, kind);
    }
    if (unlikely(!operation)) {
        pass_on(packet);
        return;
    }
    clear_leftover(packet);

    struct operation_record *record = &operation->flight->record;
    uint8_t words =
        kind == RECORD_KERNEL ? OPERATION_WORDS(kernel_payload) : OPERATION_WORDS(barrier_payload);

    record->header = (struct record_header){(uint8_t)kind, words, OPERATION_UNFINISHED, origin.tid};
    record->submit = stamp;
    record->call = origin.call;
    record->place = (struct operation_place){
        .signal = packet->completion_signal.handle,
        .queue = queue->number,
        .gpu = queue->gpu->number,
        .header = packet->header,
        .range = origin.range,
        .peer_gpu = NO_GPU,
    };
    if (kind == RECORD_KERNEL)
        describe_kernel(&record->kernel, queue, packet);
    else
        describe_barrier(&record->barrier, packet);
    operation->gpu = queue->gpu;
    lane_launch(queue->lane, operation);

    if (packet->completion_signal.handle != 0)
        signals_borrow(operation, queue->lane);
    else if (likely(operation->own_signal) || (operation->own_signal = signals_create()))
        packet->completion_signal.handle = (uintptr_t)operation->own_signal;
    else
        operation_settle_untimed(operation, BECAUSE_NO_SIGNAL);
}

void packet_skip(hsa_kernel_dispatch_packet_t *packet, enum loss_reason reason)
{
    pass_on(packet);
    session_lose(LOST_PACKETS, reason, 1);
}
