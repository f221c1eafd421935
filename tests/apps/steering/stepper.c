/*
 * stepper STEP...: does each step in turn, and finishes its GPU work before the next.
 *
 *   KERNEL=N   launches a kernel of kernels.cl N times
 *   barrier=N  submits N barrier packets
 *   copy=N     copies from the host to the GPU N times
 *   call=N     calls hsa_status_string N times
 *   wait       prints "ready", and reads a line
 *   storm=N    like wait, but meanwhile N threads launch kernels on two queues
 *   mpi        joins an Open MPI job, and launches one kernel more than its rank
 */
#include <dlfcn.h>
#include <err.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tests/apps/gpu.h"

#define QUEUE_PACKETS 1024
#define COPY_BYTES 4096
#define TIMED_NS 5000
#define STORM_MAX_THREADS 16
#define STORM_BURST 8
#define STORM_REST_US 1000

static struct machine machine;
static hsa_executable_t executable;
static hsa_queue_t *queues[2];
static uint64_t *timed_arguments;
static atomic_bool storm_is_over;

static void complete(hsa_signal_t signal)
{
    gpu_wait(signal);
    GPU_CHECK(hsa_signal_destroy(signal));
}

static void launch(hsa_queue_t *queue, const char *name, uint64_t count)
{
    struct kernel kernel = gpu_find_kernel(&machine.gpus[0], executable, name);
    hsa_signal_t done = gpu_create_signal();

    for (uint64_t i = 1; i <= count; i++)
        gpu_dispatch(queue, &kernel, timed_arguments, i == count ? done : GPU_NO_SIGNAL);
    complete(done);
}

static void submit_barrier(void)
{
    hsa_signal_t done = gpu_create_signal();

    gpu_barrier(queues[0], HSA_PACKET_TYPE_BARRIER_AND, NULL, 0, done);
    complete(done);
}

static void copy(void)
{
    void *from = gpu_allocate(&machine, &machine.host, COPY_BYTES);
    void *to = gpu_allocate(&machine, &machine.gpus[0], COPY_BYTES);
    hsa_signal_t done = gpu_create_signal();

    GPU_CHECK(hsa_amd_memory_async_copy(to, machine.gpus[0].agent, from, machine.host.agent,
                                        COPY_BYTES, 0, NULL, done));
    complete(done);
    GPU_CHECK(hsa_amd_memory_pool_free(to));
    GPU_CHECK(hsa_amd_memory_pool_free(from));
}

static void call(void)
{
    const char *text;

    GPU_CHECK(hsa_status_string(HSA_STATUS_SUCCESS, &text));
}

static void wait_for_line(void)
{
    int byte;

    puts("ready");
    fflush(stdout);
    while ((byte = getchar()) != EOF && byte != '\n')
        continue;
}

/* The rests keep the simulator's log small enough to check every row against. */
static void *launch_until_over(void *queue)
{
    while (!storm_is_over) {
        launch(queue, "timed", STORM_BURST);
        launch(queue, "empty", 1);
        usleep(STORM_REST_US);
    }
    return NULL;
}

static void storm(uint64_t thread_count)
{
    pthread_t threads[STORM_MAX_THREADS];

    for (uint64_t i = 0; i < thread_count; i++) {
        if (i == STORM_MAX_THREADS ||
            pthread_create(&threads[i], NULL, launch_until_over, queues[i % 2]) != 0)
            errx(EXIT_FAILURE, "cannot start a thread");
    }
    wait_for_line();
    storm_is_over = true;
    for (uint64_t i = 0; i < thread_count; i++)
        pthread_join(threads[i], NULL);
}

static void *find_in_mpi(const char *name)
{
    void *library = dlopen("libmpi.so.40", RTLD_NOW | RTLD_GLOBAL);
    void *symbol = library ? dlsym(library, name) : NULL;

    if (!symbol)
        errx(EXIT_FAILURE, "%s", dlerror());
    return symbol;
}

/* Loaded at run time, so that building needs no MPI. Its functions end the job if they fail. */
static void be_mpi_rank(void)
{
    int (*init)(int *, char ***) = find_in_mpi("MPI_Init");
    int (*get_rank)(void *, int *) = find_in_mpi("MPI_Comm_rank");
    int (*barrier)(void *) = find_in_mpi("MPI_Barrier");
    int (*finalize)(void) = find_in_mpi("MPI_Finalize");
    void *world = find_in_mpi("ompi_mpi_comm_world");
    int rank;

    init(NULL, NULL);
    get_rank(world, &rank);
    launch(queues[0], "empty", (uint64_t)rank + 1);
    barrier(world);
    finalize();
}

static void take_step(char *step)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } repeatable[] = {{"barrier", submit_barrier},
                      {"copy", copy},
                      {"call", call},
                      {"wait", wait_for_line},
                      {"mpi", be_mpi_rank}};
    const char *name = strsep(&step, "=");
    uint64_t count = step ? gpu_parse_number(step) : 1;

    for (size_t i = 0; i < sizeof repeatable / sizeof *repeatable; i++) {
        if (strcmp(name, repeatable[i].name) == 0) {
            while (count-- > 0)
                repeatable[i].run();
            return;
        }
    }
    if (strcmp(name, "storm") == 0)
        storm(count);
    else
        launch(queues[0], name, count);
}

int main(int argc, char **argv)
{
    gpu_init(&machine);
    executable = gpu_load_kernels(&machine.gpus[0]);
    queues[0] = gpu_create_queue(&machine.gpus[0], QUEUE_PACKETS);
    queues[1] = gpu_create_queue(&machine.gpus[0], QUEUE_PACKETS);
    timed_arguments = gpu_allocate(&machine, &machine.host, sizeof *timed_arguments);
    *timed_arguments = TIMED_NS;
    for (int i = 1; i < argc; i++)
        take_step(argv[i]);
    return EXIT_SUCCESS;
}
