/* Copies that fail, move nothing, or need no GPU. */
#include <stdio.h>

#include "tests/apps/unusual/stage.h"

#define BYTES 4096

static char *host_memory;
static char *gpu_memory;
static hsa_signal_t done;

static void prepare(void)
{
    stage_open();
    host_memory = gpu_allocate(&stage.machine, &stage.machine.host, 2 * BYTES);
    gpu_memory = gpu_allocate(&stage.machine, stage.gpu, BYTES);
    done = gpu_create_signal();
}

static hsa_status_t copy(void *to, hsa_agent_t agent, size_t bytes, const hsa_signal_t *gate)
{
    return hsa_amd_memory_async_copy(to, agent, host_memory, stage.machine.host.agent, bytes,
                                     gate != NULL, gate, done);
}

static void await_copy(void)
{
    gpu_wait(done);
    hsa_signal_store_relaxed(done, 1);
}

static void print_duds(void)
{
    hsa_status_t nowhere = copy(NULL, stage.gpu->agent, BYTES, NULL);
    hsa_status_t nobody = copy(gpu_memory, (hsa_agent_t){0}, BYTES, NULL);
    hsa_status_t nothing = copy(gpu_memory, stage.gpu->agent, 0, NULL);

    REQUIRE(nowhere != HSA_STATUS_SUCCESS && nobody != HSA_STATUS_SUCCESS);
    printf("%#x %#x %#x %ld\n", nowhere, nobody, nothing, hsa_signal_load_relaxed(done));
}

/* The duds name the signal of a real copy, before it and while it waits. */
static void mix_with_duds(unsigned count)
{
    prepare();
    for (unsigned i = 0; i < count; i++) {
        hsa_signal_t gate = gpu_create_signal();

        print_duds();
        GPU_CHECK(copy(gpu_memory, stage.gpu->agent, BYTES, &gate));
        print_duds();
        open_gate(gate);
        await_copy();
    }
}

static void alternate_with_kernels(unsigned count)
{
    prepare();
    GPU_CHECK(hsa_amd_profiling_async_copy_enable(false));
    for (unsigned i = 0; i < count; i++) {
        GPU_CHECK(copy(gpu_memory, stage.gpu->agent, BYTES, NULL));
        await_copy();
        gpu_dispatch(stage.queue, &stage.empty, NULL, done);
        await_copy();
    }
}

static void copy_within_host(unsigned count)
{
    prepare();
    for (unsigned i = 0; i < count; i++) {
        GPU_CHECK(copy(host_memory + BYTES, stage.machine.host.agent, BYTES, NULL));
        await_copy();
    }
}

const struct scene scenes[] = {
    {"duds", mix_with_duds},
    {"alternate", alternate_with_kernels},
    {"host", copy_within_host},
    {0},
};
