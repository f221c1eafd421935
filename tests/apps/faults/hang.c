#include "tests/apps/faults/hang.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

#define COPY_BYTES 4096
#define QUEUE_PACKETS 64

static pthread_mutex_t held = PTHREAD_MUTEX_INITIALIZER;
static hsa_signal_t never;
static _Atomic pid_t waiter;

static void *wait_in_call(void *unused)
{
    pthread_setname_np(pthread_self(), "in-call");
    waiter = gettid();
    gpu_wait(never);
    return unused;
}

static void *wait_in_lock(void *unused)
{
    pthread_setname_np(pthread_self(), "in-lock");
    waiter = gettid();
    pthread_mutex_lock(&held);
    return unused;
}

static bool is_asleep(pid_t tid)
{
    char path[64];
    char state = 0;

    snprintf(path, sizeof path, "/proc/self/task/%d/stat", tid);

    FILE *file = fopen(path, "re");

    if (!file)
        return false;

    bool asleep = fscanf(file, "%*d %*s %c", &state) == 1 && state == 'S';

    fclose(file);
    return asleep;
}

static void start_waiter(void *(*wait)(void *))
{
    pthread_t thread;

    waiter = 0;
    pthread_create(&thread, NULL, wait, NULL);
    while (!is_asleep(waiter))
        usleep(1000);
}

void hang_everything(const struct machine *machine, hsa_executable_t executable)
{
    const struct device *gpu = &machine->gpus[0];
    struct kernel timed = gpu_find_kernel(gpu, executable, "timed");
    hsa_queue_t *queue = gpu_create_queue(gpu, QUEUE_PACKETS);
    uint64_t *duration_ns = gpu_allocate(machine, &machine->host, COPY_BYTES);

    never = gpu_create_signal();
    *duration_ns = UINT64_MAX;
    gpu_dispatch(queue, &timed, duration_ns, never);
    gpu_barrier(queue, HSA_PACKET_TYPE_BARRIER_AND, &never, 1, GPU_NO_SIGNAL);
    GPU_CHECK(hsa_amd_memory_async_copy(gpu_allocate(machine, gpu, COPY_BYTES), gpu->agent,
                                        duration_ns, machine->host.agent, COPY_BYTES, 1, &never,
                                        gpu_create_signal()));
    start_waiter(wait_in_call);
    pthread_mutex_lock(&held);
    start_waiter(wait_in_lock);
}
