#include "tests/apps/unusual/stage.h"

#include <sched.h>
#include <string.h>

struct stage stage;

void stage_open(void)
{
    gpu_init(&stage.machine);
    stage.gpu = &stage.machine.gpus[0];

    hsa_executable_t executable = gpu_load_kernels(stage.gpu);

    stage.empty = gpu_find_kernel(stage.gpu, executable, "empty");
    stage.timed = gpu_find_kernel(stage.gpu, executable, "timed");
    stage.queue = gpu_create_queue(stage.gpu, STAGE_QUEUE_SIZE);
}

void stage_close(void)
{
    GPU_CHECK(hsa_queue_destroy(stage.queue));
    GPU_CHECK(hsa_shut_down());
}

void run_kernels(hsa_queue_t *queue, unsigned count)
{
    hsa_signal_t done = gpu_create_signal();

    for (unsigned i = 1; i <= count; i++)
        gpu_dispatch(queue, &stage.empty, NULL, i == count ? done : GPU_NO_SIGNAL);
    gpu_wait(done);
    GPU_CHECK(hsa_signal_destroy(done));
}

void run_plainly(unsigned count)
{
    stage_open();
    run_kernels(stage.queue, count);
    stage_close();
}

hsa_kernel_dispatch_packet_t empty_packet(hsa_signal_t completion)
{
    return gpu_dispatch_packet(&stage.empty, NULL, completion);
}

hsa_kernel_dispatch_packet_t overlapping_packet(uint64_t duration_ns, hsa_signal_t completion)
{
    uint64_t *argument = gpu_allocate(&stage.machine, &stage.machine.host, sizeof *argument);
    hsa_kernel_dispatch_packet_t packet = gpu_dispatch_packet(&stage.timed, argument, completion);

    *argument = duration_ns;
    packet.header &= ~(1 << HSA_PACKET_HEADER_BARRIER);
    return packet;
}

void write_slot(uint64_t index, const void *packet, size_t bytes)
{
    hsa_kernel_dispatch_packet_t *ring = stage.queue->base_address;
    uint16_t *slot = &ring[index % stage.queue->size].header;
    const uint16_t *halves = packet;

    while (index - hsa_queue_load_read_index_scacquire(stage.queue) >= stage.queue->size)
        sched_yield();
    memcpy(slot + 1, halves + 1, bytes - sizeof *slot);
    __atomic_store_n(slot, *halves, __ATOMIC_RELEASE);
}

hsa_signal_t close_gate(void)
{
    hsa_signal_t gate = gpu_create_signal();

    gpu_barrier(stage.queue, HSA_PACKET_TYPE_BARRIER_AND, &gate, 1, GPU_NO_SIGNAL);
    return gate;
}

void open_gate(hsa_signal_t gate)
{
    hsa_signal_store_screlease(gate, 0);
}

void wait_for_value(hsa_signal_t signal, hsa_signal_value_t value)
{
    while (hsa_signal_wait_scacquire(signal, HSA_SIGNAL_CONDITION_EQ, value, UINT64_MAX,
                                     HSA_WAIT_STATE_BLOCKED) != value)
        continue;
}
