#include "cli/doctor/probe/exercises.h"

#include <sched.h>
#include <string.h>

#include <hsa/amd_hsa_signal.h>

#include "cli/doctor/probe/code_object.h"
#include "cli/doctor/probe/operations.h"

#define RING_PACKETS 64
#define ROUNDS 24
#define WORK_ITEMS 64
#define QUOTED(number) #number
#define KERNEL_LABEL(grid) CODE_OBJECT_KERNEL " " QUOTED(grid)

/* Each packet waits for the one before. */
#define HEADER(type)                                                                               \
    ((type) << HSA_PACKET_HEADER_TYPE | 1 << HSA_PACKET_HEADER_BARRIER |                           \
     HSA_FENCE_SCOPE_SYSTEM << HSA_PACKET_HEADER_SCACQUIRE_FENCE_SCOPE |                           \
     HSA_FENCE_SCOPE_SYSTEM << HSA_PACKET_HEADER_SCRELEASE_FENCE_SCOPE)

union packet {
    hsa_kernel_dispatch_packet_t dispatch;
    hsa_barrier_and_packet_t barrier;
    struct {
        uint32_t first; /* holds the header, which hands the packet to the GPU */
        uint32_t rest[15];
    };
};

struct sender {
    struct probe_gpu *gpu;
    hsa_agent_t agent;
    hsa_queue_t *queue;
    hsa_signal_t signal;
    uint64_t kernel_object;
};

static bool load_kernel(struct sender *sender, const void *code, size_t size)
{
    hsa_code_object_reader_t reader;
    hsa_executable_t executable;
    hsa_executable_symbol_t symbol;

    /* With the full profile, as HIP loads its code. */
    return TRY(hsa_code_object_reader_create_from_memory, code, size, &reader) &&
           TRY(hsa_executable_create_alt, HSA_PROFILE_FULL, HSA_DEFAULT_FLOAT_ROUNDING_MODE_DEFAULT,
               NULL, &executable) &&
           TRY(hsa_executable_load_agent_code_object, executable, sender->agent, reader, NULL,
               NULL) &&
           TRY(hsa_executable_freeze, executable, NULL) &&
           TRY(hsa_executable_get_symbol_by_name, executable, CODE_OBJECT_KERNEL ".kd",
               &sender->agent, &symbol) &&
           TRY(hsa_executable_symbol_get_info, symbol, HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT,
               &sender->kernel_object);
}

static bool open_queue(struct sender *sender)
{
    uint32_t least;

    if (!TRY(hsa_agent_get_info, sender->agent, HSA_AGENT_INFO_QUEUE_MIN_SIZE, &least) ||
        !TRY(hsa_queue_create, sender->agent, least > RING_PACKETS ? least : RING_PACKETS,
             HSA_QUEUE_TYPE_MULTI, NULL, NULL, UINT32_MAX, UINT32_MAX, &sender->queue))
        return false;

    /* An intercepted queue's doorbell is an ordinary signal. */
    const amd_signal_t *doorbell = (const amd_signal_t *)sender->queue->doorbell_signal.handle;

    sender->gpu->queue_is_intercepted = doorbell->kind == AMD_SIGNAL_KIND_USER;
    return TRY(hsa_signal_create, 0, 0, NULL, &sender->signal);
}

static void enqueue(hsa_queue_t *queue, const union packet *packet)
{
    uint64_t index = rocr.hsa_queue_add_write_index_screlease(queue, 1);
    union packet *slot = (union packet *)queue->base_address + index % queue->size;

    rocr_note_step("the sending of a packet");
    while (rocr.hsa_queue_load_read_index_scacquire(queue) + queue->size <= index)
        sched_yield();
    memcpy(slot->rest, packet->rest, sizeof slot->rest);
    __atomic_store_n(&slot->first, packet->first, __ATOMIC_RELEASE);
    rocr.hsa_signal_store_screlease(queue->doorbell_signal, (hsa_signal_value_t)index);
}

/* Once without a signal, as HIP sends most packets, and once with one. */
static void send_twice(struct sender *sender, enum probe_kind kind, const char *label,
                       union packet packet)
{
    operations_add(sender->gpu, kind, label, (hsa_signal_t){0});
    enqueue(sender->queue, &packet);

    struct probe_operation *operation = operations_add(sender->gpu, kind, label, sender->signal);

    /* It is in the same place in every kind of packet. */
    packet.dispatch.completion_signal = sender->signal;
    enqueue(sender->queue, &packet);
    operations_await(sender->gpu, operation, sender->agent, sender->signal);
}

bool exercise_queue(struct probe_gpu *gpu, hsa_agent_t agent)
{
    struct sender sender = {.gpu = gpu, .agent = agent};
    size_t size;
    const void *code = code_object_build(gpu->arch, &size);

    gpu->has_kernel = code != NULL;
    if ((code && !load_kernel(&sender, code, size)) || !open_queue(&sender))
        return false;

    const union packet barrier = {.barrier.header = HEADER(HSA_PACKET_TYPE_BARRIER_AND)};
    const union packet dispatch = {
        .dispatch = {.header = HEADER(HSA_PACKET_TYPE_KERNEL_DISPATCH),
                     .setup = 1 << HSA_KERNEL_DISPATCH_PACKET_SETUP_DIMENSIONS,
                     .workgroup_size_x = WORK_ITEMS,
                     .grid_size_x = WORK_ITEMS,
                     .workgroup_size_y = 1,
                     .grid_size_y = 1,
                     .workgroup_size_z = 1,
                     .grid_size_z = 1,
                     .kernel_object = sender.kernel_object}};

    for (int round = 0; round < ROUNDS; round++) {
        if (code)
            send_twice(&sender, PROBE_KERNEL, KERNEL_LABEL(WORK_ITEMS), dispatch);
        send_twice(&sender, PROBE_BARRIER, "and", barrier);
    }
    return true;
}
