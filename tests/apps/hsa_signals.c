/*
 * A plain HSA program that gives a tracer as little time as possible to read its signals.
 * It runs N dispatches, two barriers and some asynchronous copies, one at a time.
 *
 *   hsa_signals destroy N   each has a new signal, which is destroyed as soon as it fires
 *   hsa_signals reuse N     all share one signal
 *   hsa_signals profile N   as destroy, but prints "KIND NAME START_NS END_NS" for each
 */
#include <err.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/apps/gpu.h"

#define QUEUE_PACKETS 256
#define TIMED_NS 20000
/* Within one GPU, ROCr uses a copy engine below 1 MiB and a kernel from there on. */
#define SMALL_BYTES (64 << 10)
#define LARGE_BYTES (5 << 20)

static const char *const kernel_names[] = {"empty", "timed", "uses_lds", "uses_registers"};
#define KERNEL_COUNT (sizeof(kernel_names) / sizeof(kernel_names[0]))

struct program {
    struct machine machine;
    hsa_queue_t *queue;
    hsa_signal_t shared_signal; /* null unless reusing */
    bool profiling;
};

struct buffer {
    const struct device *owner;
    unsigned char *bytes;
};

static hsa_signal_t take_signal(const struct program *program)
{
    if (!program->shared_signal.handle)
        return gpu_create_signal();
    hsa_signal_store_screlease(program->shared_signal, 1);
    return program->shared_signal;
}

static void print_times(const struct program *program, hsa_signal_t signal, const char *kind,
                        const char *name)
{
    hsa_amd_profiling_async_copy_time_t copy;
    hsa_amd_profiling_dispatch_time_t times;

    if (strcmp(kind, "copy") == 0) {
        GPU_CHECK(hsa_amd_profiling_get_async_copy_time(signal, &copy));
        times = (hsa_amd_profiling_dispatch_time_t){copy.start, copy.end};
    } else {
        hsa_agent_t agent = program->machine.gpus[0].agent;

        GPU_CHECK(hsa_amd_profiling_get_dispatch_time(agent, signal, &times));
    }
    printf("%s %s %" PRIu64 " %" PRIu64 "\n", kind, name, times.start, times.end);
}

static void finish(const struct program *program, hsa_signal_t signal, const char *kind,
                   const char *name)
{
    gpu_wait(signal);
    if (program->profiling)
        print_times(program, signal, kind, name);
    if (!program->shared_signal.handle)
        GPU_CHECK(hsa_signal_destroy(signal));
}

static void run_dispatches(const struct program *program, uint64_t count)
{
    const struct machine *machine = &program->machine;
    hsa_executable_t executable = gpu_load_kernels(&machine->gpus[0]);
    uint64_t *duration_ns = gpu_allocate(machine, &machine->host, sizeof(*duration_ns));
    struct kernel kernels[KERNEL_COUNT];

    *duration_ns = TIMED_NS;
    for (size_t i = 0; i < KERNEL_COUNT; i++)
        kernels[i] = gpu_find_kernel(&machine->gpus[0], executable, kernel_names[i]);
    for (uint64_t i = 0; i < count; i++) {
        hsa_signal_t done = take_signal(program);

        gpu_dispatch(program->queue, &kernels[i % KERNEL_COUNT], duration_ns, done);
        finish(program, done, "kernel", kernel_names[i % KERNEL_COUNT]);
    }
    GPU_CHECK(hsa_amd_memory_pool_free(duration_ns));
    GPU_CHECK(hsa_executable_destroy(executable));
}

/* The barrier has two dependencies, and the host meets only as many as it has to. */
static void run_barrier(const struct program *program, hsa_packet_type_t type)
{
    hsa_signal_t gates[] = {gpu_create_signal(), gpu_create_signal()};
    hsa_signal_t done = take_signal(program);
    bool needs_both = type == HSA_PACKET_TYPE_BARRIER_AND;

    gpu_barrier(program->queue, type, gates, 2, done);
    hsa_signal_store_screlease(gates[1], 0);
    if (needs_both)
        hsa_signal_store_screlease(gates[0], 0);
    finish(program, done, "barrier", needs_both ? "and" : "or");
    GPU_CHECK(hsa_signal_destroy(gates[0]));
    GPU_CHECK(hsa_signal_destroy(gates[1]));
}

static struct buffer new_buffer(const struct program *program, const struct device *owner)
{
    return (struct buffer){owner, gpu_allocate(&program->machine, owner, LARGE_BYTES)};
}

static void run_copy(const struct program *program, const char *name, struct buffer to,
                     struct buffer from, size_t bytes)
{
    hsa_signal_t done = take_signal(program);

    GPU_CHECK(hsa_amd_memory_async_copy(to.bytes, to.owner->agent, from.bytes, from.owner->agent,
                                        bytes, 0, NULL, done));
    finish(program, done, "copy", name);
}

/* Sends data from the host through the GPUs and back. */
static void run_round_trip(const struct program *program, size_t bytes)
{
    const struct machine *machine = &program->machine;
    bool has_peer = machine->gpu_count > 1;
    enum { SENT, FIRST, SECOND, PEER, RECEIVED, BUFFER_COUNT };
    struct buffer buffers[BUFFER_COUNT] = {
        [SENT] = new_buffer(program, &machine->host),
        [FIRST] = new_buffer(program, &machine->gpus[0]),
        [SECOND] = new_buffer(program, &machine->gpus[0]),
        [PEER] = new_buffer(program, &machine->gpus[has_peer]),
        [RECEIVED] = new_buffer(program, &machine->host),
    };

    for (size_t i = 0; i < bytes; i++)
        buffers[SENT].bytes[i] = (i + bytes) % 251;
    run_copy(program, "h2d", buffers[FIRST], buffers[SENT], bytes);
    run_copy(program, "d2d", buffers[SECOND], buffers[FIRST], bytes);
    if (has_peer)
        run_copy(program, "p2p", buffers[PEER], buffers[SECOND], bytes);
    run_copy(program, "d2h", buffers[RECEIVED], buffers[has_peer ? PEER : SECOND], bytes);
    if (memcmp(buffers[SENT].bytes, buffers[RECEIVED].bytes, bytes) != 0)
        errx(EXIT_FAILURE, "%zu bytes came back changed", bytes);
    for (int i = 0; i < BUFFER_COUNT; i++)
        GPU_CHECK(hsa_amd_memory_pool_free(buffers[i].bytes));
}

int main(int argc, char **argv)
{
    const char *mode = argc == 3 ? argv[1] : "";
    struct program program = {.profiling = strcmp(mode, "profile") == 0};
    bool reusing = strcmp(mode, "reuse") == 0;

    if (!program.profiling && !reusing && strcmp(mode, "destroy") != 0)
        errx(EXIT_FAILURE, "usage: hsa_signals destroy|reuse|profile DISPATCHES");
    uint64_t dispatch_count = gpu_parse_number(argv[2]);

    gpu_init(&program.machine);
    program.queue = gpu_create_queue(&program.machine.gpus[0], QUEUE_PACKETS);
    if (reusing)
        program.shared_signal = gpu_create_signal();
    /* Before loading code, which is the first dispatch on the queue that ROCr copies with. */
    if (program.profiling) {
        GPU_CHECK(hsa_amd_profiling_set_profiler_enabled(program.queue, true));
        GPU_CHECK(hsa_amd_profiling_async_copy_enable(true));
    }

    run_dispatches(&program, dispatch_count);
    run_barrier(&program, HSA_PACKET_TYPE_BARRIER_AND);
    run_barrier(&program, HSA_PACKET_TYPE_BARRIER_OR);
    run_round_trip(&program, SMALL_BYTES);
    run_round_trip(&program, LARGE_BYTES);

    if (reusing)
        GPU_CHECK(hsa_signal_destroy(program.shared_signal));
    GPU_CHECK(hsa_queue_destroy(program.queue));
    GPU_CHECK(hsa_shut_down());
    return EXIT_SUCCESS;
}
