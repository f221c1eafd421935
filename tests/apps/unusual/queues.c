/* Unusual ways to make, fill and ring queues. */
#include <hsa/amd_hsa_signal.h>
#include <stddef.h>

#include "tests/apps/unusual/stage.h"
#include "tests/sim/packet.h"

#define BATCH 512
#define FORMAT_UNHEARD_OF 0x77
#define PACKET_BYTES sizeof(hsa_kernel_dispatch_packet_t)

static void ring(uint64_t index)
{
    hsa_signal_store_screlease(stage.queue->doorbell_signal, (hsa_signal_value_t)index);
}

static void ring_directly(uint64_t index)
{
    const amd_signal_t *doorbell = (const amd_signal_t *)stage.queue->doorbell_signal.handle;

    __atomic_store_n(doorbell->hardware_doorbell_ptr, index, __ATOMIC_RELEASE);
}

/* Writes `count` kernels, the last with the signal, and returns that one's index. */
static uint64_t write_batch(unsigned count, hsa_signal_t done)
{
    uint64_t first = hsa_queue_add_write_index_relaxed(stage.queue, count);

    /* Backwards, so that all become valid at once. */
    for (unsigned i = count; i-- > 0;) {
        hsa_kernel_dispatch_packet_t packet = empty_packet(i == count - 1 ? done : GPU_NO_SIGNAL);

        write_slot(first + i, &packet, PACKET_BYTES);
    }
    return first + count - 1;
}

static void run_batch(unsigned count, void (*ring_for)(uint64_t))
{
    hsa_signal_t done = gpu_create_signal();

    ring_for(write_batch(count, done));
    gpu_wait(done);
}

static void *share_queue(void *count)
{
    run_kernels(stage.queue, *(unsigned *)count);
    return NULL;
}

static void *churn(void *count)
{
    for (unsigned i = 0; i < *(unsigned *)count / 10; i++) {
        hsa_queue_t *queue = gpu_create_queue(stage.gpu, 64);

        run_kernels(queue, 10);
        GPU_CHECK(hsa_queue_destroy(queue));
        run_kernels(stage.queue, 10);
    }
    return NULL;
}

static void churn_queues(unsigned count)
{
    unsigned each = count / 8;

    stage_open();
    run_threads(4, churn, &each);
}

static void many_producers(unsigned count)
{
    unsigned each = count / 4;

    stage_open();
    run_threads(4, share_queue, &each);
}

static void batch_across_end(unsigned count)
{
    stage_open();
    run_kernels(stage.queue, count - BATCH);
    run_batch(BATCH, ring);
}

static void batches_of_whole_ring(unsigned count)
{
    stage_open();
    run_batch(count % STAGE_QUEUE_SIZE, ring);
    for (unsigned i = 0; i < count / STAGE_QUEUE_SIZE; i++)
        run_batch(STAGE_QUEUE_SIZE, ring);
}

/* The GPU waits at a packet that has been rung until its header is valid. */
static void ring_before_writing(unsigned count)
{
    stage_open();
    for (unsigned i = 0; i < count; i++) {
        hsa_signal_t done = gpu_create_signal();

        ring(i);
        write_batch(1, done);
        gpu_wait(done);
    }
}

static void move_index_by_hand(unsigned count)
{
    stage_open();

    hsa_kernel_dispatch_packet_t packet = empty_packet(GPU_NO_SIGNAL);

    for (uint64_t index = 0; index < count - 1; index++) {
        REQUIRE(hsa_queue_load_write_index_relaxed(stage.queue) == index);
        REQUIRE(hsa_queue_cas_write_index_relaxed(stage.queue, index + 1, 0) == index);
        write_slot(index, &packet, PACKET_BYTES);
        if (index % 2)
            hsa_queue_store_write_index_screlease(stage.queue, index + 1);
        else
            REQUIRE(hsa_queue_cas_write_index_screlease(stage.queue, index, index + 1) == index);
        ring(index);
    }
    run_kernels(stage.queue, 1);
}

/* The signal fields are zeroed in the first lap, and left alone from then on. */
static void never_rewrite_signals(unsigned count)
{
    stage_open();

    hsa_kernel_dispatch_packet_t packet = empty_packet(GPU_NO_SIGNAL);
    size_t before_signal = offsetof(hsa_kernel_dispatch_packet_t, completion_signal);

    for (unsigned i = 1; i < count; i++) {
        uint64_t index = hsa_queue_add_write_index_relaxed(stage.queue, 1);

        write_slot(index, &packet, index < STAGE_QUEUE_SIZE ? PACKET_BYTES : before_signal);
        ring(index);
    }
    run_kernels(stage.queue, 1);
}

static void ring_only_directly(unsigned count)
{
    stage_open();
    for (unsigned i = 0; i < count / 5; i++)
        run_batch(5, ring_directly);
}

static void ring_directly_and_destroy(unsigned count)
{
    ring_only_directly(count);
    stage_close();
}

static void ring_both_ways(unsigned count)
{
    stage_open();
    for (unsigned i = 0; i < count / 5; i++)
        run_batch(5, i % 2 ? ring_directly : ring);
}

static void submit_unknown_packets(unsigned count)
{
    stage_open();
    for (unsigned i = 0; i < count; i++) {
        union packet packet = {.barrier = {.completion_signal = gpu_create_signal()}};

        packet.vendor.format = FORMAT_UNHEARD_OF;
        gpu_submit(stage.queue, &packet);
        gpu_wait(packet.barrier.completion_signal);
        run_kernels(stage.queue, 1);
    }
}

static void wait_for_values(unsigned count)
{
    stage_open();

    union packet packet = {.vendor = {.format = VENDOR_BARRIER_VALUE,
                                      .signal = gpu_create_signal(),
                                      .mask = -1,
                                      .condition = HSA_SIGNAL_CONDITION_GTE}};

    for (unsigned i = 0; i < count; i++) {
        packet.vendor.value = 2 + i;
        packet.barrier.completion_signal = i % 2 ? gpu_create_signal() : GPU_NO_SIGNAL;
        gpu_submit(stage.queue, &packet);
        hsa_signal_store_screlease(packet.vendor.signal, packet.vendor.value);
        run_kernels(stage.queue, 1);
    }
}

static void destroy_while_busy(unsigned count)
{
    stage_open();
    close_gate();
    ring(write_batch(count, gpu_create_signal()));
    GPU_CHECK(hsa_queue_destroy(stage.queue));
    run_kernels(gpu_create_queue(stage.gpu, 64), count);
}

const struct scene scenes[] = {
    {"churn", churn_queues},
    {"producers", many_producers},
    {"wrap", batch_across_end},
    {"whole-ring", batches_of_whole_ring},
    {"early-ring", ring_before_writing},
    {"own-index", move_index_by_hand},
    {"stale-signals", never_rewrite_signals},
    {"raw", ring_only_directly},
    {"raw-destroy", ring_directly_and_destroy},
    {"raw-mixed", ring_both_ways},
    {"unknown", submit_unknown_packets},
    {"barrier-value", wait_for_values},
    {"destroy-busy", destroy_while_busy},
    {0},
};
