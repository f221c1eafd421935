/* Scenes of plain HSA, on two GPUs: memory, and work that waits for other work. */
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>

#include "include/gtrace/roctx.h"
#include "tests/apps/gpu.h"
#include "tests/apps/unusual/scene.h"

#define MIB ((size_t)1 << 20)

static struct machine machine;

static void *free_memory(void *address)
{
    GPU_CHECK(hsa_amd_memory_pool_free(address));
    return NULL;
}

static void allocate(unsigned unused)
{
    static _Alignas(4096) char pinned[5 * MIB];
    void *address;

    (void)unused;
    gpu_init(&machine);

    void *first = gpu_allocate(&machine, &machine.gpus[0], 10 * MIB);
    void *second = gpu_allocate(&machine, &machine.gpus[0], 20 * MIB);

    free_memory(first);
    join_thread(start_thread(free_memory, second));
    printf("%" PRIuPTR " %#" PRIx64 "\n",
           (uintptr_t)gpu_allocate(&machine, &machine.gpus[0], 12 * MIB),
           machine.gpus[0].pool.handle);
    free_memory(gpu_allocate(&machine, &machine.gpus[1], 14 * MIB));
    gpu_allocate(&machine, &machine.host, 3 * MIB);
    GPU_CHECK(hsa_amd_memory_lock(pinned, sizeof pinned, NULL, 0, &address));
    GPU_CHECK(hsa_amd_memory_unlock(pinned));
    REQUIRE(hsa_amd_memory_pool_allocate(machine.gpus[0].pool, MIB << 30, 0, &address) != 0);
}

/* Prints the address of a kernel on each GPU, and unloads only the first. */
static void load_code(unsigned unused)
{
    (void)unused;
    gpu_init(&machine);
    for (unsigned i = 0; i < 2; i++) {
        hsa_executable_t code = gpu_load_kernels(&machine.gpus[i]);

        printf("%" PRIu64 "\n", gpu_find_kernel(&machine.gpus[i], code, "empty").object);
        if (i == 0)
            GPU_CHECK(hsa_executable_destroy(code));
    }
}

/* As in ROCm 6. Older headers and libraries lack these. */
__attribute__((weak)) hsa_status_t reserve(void **address, size_t bytes, uint64_t wanted,
                                           uint64_t flags) __asm__("hsa_amd_vmem_address_reserve");
__attribute__((weak)) hsa_status_t create(hsa_amd_memory_pool_t pool, size_t bytes, uint32_t type,
                                          uint64_t flags,
                                          uint64_t *handle) __asm__("hsa_amd_vmem_handle_create");
__attribute__((weak)) hsa_status_t release(uint64_t handle) __asm__("hsa_amd_vmem_handle_release");
__attribute__((weak)) hsa_status_t map(void *address, size_t bytes, size_t offset, uint64_t handle,
                                       uint64_t flags) __asm__("hsa_amd_vmem_map");
__attribute__((weak)) hsa_status_t unmap(void *address, size_t bytes) __asm__("hsa_amd_vmem_unmap");

/* The first memory outlives its handle, until it is unmapped. The second is kept. */
static void map_memory(unsigned unused)
{
    uint64_t first, second;
    void *base;

    (void)unused;
    gpu_init(&machine);
    GPU_CHECK(reserve(&base, 16 * MIB, 0, 0));
    GPU_CHECK(create(machine.gpus[1].pool, 4 * MIB, 0, 0, &first));
    GPU_CHECK(create(machine.gpus[1].pool, 6 * MIB, 0, 0, &second));
    GPU_CHECK(map(base, 4 * MIB, 0, first, 0));
    GPU_CHECK(map((char *)base + 4 * MIB, 6 * MIB, 0, second, 0));
    GPU_CHECK(release(first));
    roctxMark("released");
    GPU_CHECK(unmap(base, 4 * MIB));
    printf("%" PRIuPTR "\n", (uintptr_t)base);
}

static void *launch(void *kernel)
{
    hsa_signal_t done = gpu_create_signal();

    gpu_dispatch(gpu_create_queue(&machine.gpus[0], 64), kernel, NULL, done);
    gpu_wait(done);
    return NULL;
}

static struct kernel start_gpu(void)
{
    gpu_init(&machine);
    return gpu_find_kernel(&machine.gpus[0], gpu_load_kernels(&machine.gpus[0]), "empty");
}

/* The host waits for a barrier, which waits for a copy, which waits for a kernel. */
static void chain(unsigned unused)
{
    struct kernel empty = start_gpu();
    const struct device *gpu = &machine.gpus[0];
    hsa_signal_t ran = gpu_create_signal(), copied = gpu_create_signal();
    hsa_signal_t passed = gpu_create_signal();

    (void)unused;
    roctxRangePush("chain");
    gpu_barrier(gpu_create_queue(gpu, 64), HSA_PACKET_TYPE_BARRIER_AND, &copied, 1, passed);
    GPU_CHECK(hsa_amd_memory_async_copy(gpu_allocate(&machine, &machine.host, MIB),
                                        machine.host.agent, gpu_allocate(&machine, gpu, MIB),
                                        gpu->agent, MIB, 1, &ran, copied));
    gpu_dispatch(gpu_create_queue(gpu, 64), &empty, NULL, ran);
    gpu_wait(passed);
    roctxRangePop();
}

/* Of the two signals, only the second falls. */
static void launch_second(hsa_signal_t signals[2])
{
    struct kernel empty = start_gpu();

    signals[0] = gpu_create_signal();
    signals[1] = gpu_create_signal();
    gpu_dispatch(gpu_create_queue(&machine.gpus[0], 64), &empty, NULL, signals[1]);
}

static hsa_signal_condition_t below[] = {HSA_SIGNAL_CONDITION_LT, HSA_SIGNAL_CONDITION_LT};
static hsa_signal_value_t ones[] = {1, 1};

static void die_after_wait_any(unsigned unused)
{
    hsa_signal_t signals[2];

    (void)unused;
    launch_second(signals);
    REQUIRE(hsa_amd_signal_wait_any(2, signals, below, ones, UINT64_MAX, HSA_WAIT_STATE_ACTIVE,
                                    NULL) == 1);
    raise(SIGKILL);
}

static void die_after_group_wait(unsigned unused)
{
    hsa_signal_t signals[2], fallen;
    hsa_signal_group_t group;
    hsa_signal_value_t value;

    (void)unused;
    launch_second(signals);
    GPU_CHECK(hsa_signal_group_create(2, signals, 1, &machine.host.agent, &group));
    GPU_CHECK(hsa_signal_group_wait_any_scacquire(group, below, ones, HSA_WAIT_STATE_ACTIVE,
                                                  &fallen, &value));
    REQUIRE(fallen.handle == signals[1].handle);
    raise(SIGKILL);
}

/* Launches as ranges come and go. */
static void overlap_ranges(unsigned unused)
{
    struct kernel empty = start_gpu();
    roctx_range_id_t first = roctxRangeStart("first"), second = roctxRangeStart("second");
    roctx_range_id_t third = roctxRangeStart("third");

    (void)unused;
    roctxRangePush("pushed");
    launch(&empty);
    join_thread(start_thread(launch, &empty));
    roctxRangePop();
    roctxRangeStop(second);
    launch(&empty);
    roctxRangeStop(third);
    launch(&empty);
    roctxRangeStop(first);
    launch(&empty);
}

const struct scene scenes[] = {
    {"allocations", allocate},
    {"code", load_code},
    {"mappings", map_memory},
    {"chain", chain},
    {"ranges", overlap_ranges},
    {"wait-any", die_after_wait_any},
    {"wait-group", die_after_group_wait},
    {NULL, NULL},
};
