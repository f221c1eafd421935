/* Unusual ways to start, stop and restart the runtime, and to load code. */
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tests/apps/unusual/stage.h"

static void restart(unsigned count)
{
    for (unsigned i = 0; i < count; i++) {
        stage_open();
        GPU_CHECK(hsa_init());
        run_kernels(stage.queue, 5);
        GPU_CHECK(hsa_shut_down());
        run_kernels(stage.queue, 5);
        stage_close();
    }
}

static void restart_in_child(unsigned count)
{
    run_plainly(count);
    join_child(start_child(run_plainly, count));
}

/* The child has no GPU, but may still use what it can of the parent's runtime. */
static void ask_and_plant(unsigned count)
{
    char name[64];

    GPU_CHECK(hsa_agent_get_info(stage.gpu->agent, HSA_AGENT_INFO_NAME, name));
    plant(count);
}

static void fork_with_work_in_flight(unsigned count)
{
    stage_open();

    hsa_signal_t gate = close_gate();

    for (unsigned i = 1; i < count; i++)
        gpu_dispatch(stage.queue, &stage.empty, NULL, GPU_NO_SIGNAL);
    join_child(start_child(ask_and_plant, count));
    open_gate(gate);
    run_kernels(stage.queue, 1);
}

static void overwrite_tools(unsigned count)
{
    setenv("HSA_TOOLS_LIB", "", true);
    run_plainly(count);
}

static void *run_after_main(void *main_thread)
{
    join_thread((pthread_t)main_thread);
    run_kernels(stage.queue, 10);
    stage_close();
    return NULL;
}

static void leave_main(unsigned count)
{
    stage_open();
    run_kernels(stage.queue, count - 10);
    start_thread(run_after_main, (void *)pthread_self());
    pthread_exit(NULL);
}

/* Loads the code object in the working folder, with its kernel "empty" under a name as long. */
static hsa_executable_t load_renamed(const char *name)
{
    static _Thread_local char image[1 << 16];
    FILE *file = fopen("kernels.hsaco", "re");

    REQUIRE(file != NULL);

    size_t size = fread(image, 1, sizeof image, file);

    REQUIRE(size < sizeof image && fclose(file) == 0);
    for (char *at; (at = memmem(image, size, "empty", strlen("empty")));)
        memcpy(at, name, strlen("empty"));
    return gpu_load_image(stage.gpu, image, size);
}

static atomic_uint loads;
static atomic_uint repeats;

static void *load_run_and_unload(void *count)
{
    uint64_t previous = 0;

    for (unsigned number; (number = loads++) < *(unsigned *)count;) {
        char name[16];

        snprintf(name, sizeof name, "k%04u", number);

        hsa_executable_t executable = load_renamed(name);
        struct kernel kernel = gpu_find_kernel(stage.gpu, executable, name);
        hsa_signal_t done = gpu_create_signal();

        repeats += kernel.object == previous;
        previous = kernel.object;
        gpu_dispatch(stage.queue, &kernel, NULL, done);
        gpu_wait(done);
        GPU_CHECK(hsa_executable_destroy(executable));
    }
    return NULL;
}

/* Prints how often a kernel had the address of the one before it. */
static void reload(unsigned count)
{
    stage_open();
    load_run_and_unload(&count);
    printf("%u\n", repeats);
}

static void reload_in_threads(unsigned count)
{
    stage_open();
    run_threads(4, load_run_and_unload, &count);
}

const struct scene scenes[] = {
    {"plain", run_plainly},
    {"restart", restart},
    {"restart-in-child", restart_in_child},
    {"fork", fork_with_work_in_flight},
    {"overwrite-tools", overwrite_tools},
    {"leave-main", leave_main},
    {"reload", reload},
    {"reload-threads", reload_in_threads},
    {0},
};
