/* HSA calls that are interrupted, or that never return. */
#include <dlfcn.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#include "tests/apps/unusual/stage.h"

static jmp_buf landing;
static void (*escape)(void);
static hsa_signal_t tally;
static atomic_uint ticks;
static atomic_uint written;

static hsa_status_t escape_from_callback(hsa_agent_t agent, void *unused)
{
    (void)agent;
    (void)unused;
    escape();
    return HSA_STATUS_ERROR;
}

static void iterate(void)
{
    hsa_iterate_agents(escape_from_callback, NULL);
}

static hsa_status_t die_in_callback(hsa_region_t region, void *unused)
{
    (void)region;
    (void)unused;
    return raise(SIGKILL);
}

/* Shows that finished calls, and one in progress, are still recorded. */
static void work_and_die(void)
{
    run_kernels(stage.queue, 10);
    hsa_agent_iterate_regions(stage.gpu->agent, die_in_callback, NULL);
}

static void jump(void)
{
    longjmp(landing, 1);
}

static void iterate_and_land(void)
{
    if (setjmp(landing) == 0)
        iterate();
}

static void leave_by_longjmp(unsigned count)
{
    stage_open();
    escape = jump;
    for (unsigned i = 0; i < count; i++)
        iterate_and_land();
    work_and_die();
}

/* thrower.cc has been preloaded. */
static void leave_by_exception(unsigned count)
{
    bool (*catches)(void (*)(void)) = (__typeof__(catches))dlsym(RTLD_DEFAULT, "catches");

    stage_open();
    escape = (void (*)(void))dlsym(RTLD_DEFAULT, "throw_something");
    for (unsigned i = 0; i < count; i++)
        REQUIRE(catches && catches(iterate));
    work_and_die();
}

static void add_in_handler(int signal_number)
{
    (void)signal_number;
    hsa_signal_add_relaxed(tally, 1);
    ticks++;
}

/* Prints how many calls of hsa_signal_add_relaxed there were. */
static void work_under_timer(unsigned count, void (*work)(void))
{
    sigset_t alarm;

    /* The runtime's threads inherit the mask, so only this one is interrupted. */
    sigemptyset(&alarm);
    sigaddset(&alarm, SIGALRM);
    pthread_sigmask(SIG_BLOCK, &alarm, NULL);
    stage_open();
    tally = gpu_create_signal();
    pthread_sigmask(SIG_UNBLOCK, &alarm, NULL);
    set_timer(add_in_handler);
    while (ticks < count)
        work();
    set_timer(NULL);
    printf("%ld\n", hsa_signal_load_relaxed(tally) - 1);
}

static void add(void)
{
    hsa_signal_add_relaxed(tally, 1);
}

static void dispatch(void)
{
    run_kernels(stage.queue, 50);
}

static void add_under_timer(unsigned count)
{
    work_under_timer(count, add);
}

static void dispatch_under_timer(unsigned count)
{
    work_under_timer(count, dispatch);
}

static void ring_in_handler(int signal_number)
{
    (void)signal_number;
    if (written > 0)
        hsa_signal_store_screlease(stage.queue->doorbell_signal, written - 1);
}

/* Some of the handler's rings interrupt this thread's, and for every other kernel it alone rings.
 */
static void ring_under_timer(unsigned count)
{
    stage_open();

    hsa_signal_t done = gpu_create_signal();

    set_timer(ring_in_handler);
    for (unsigned i = 1; i <= count; i++) {
        hsa_kernel_dispatch_packet_t packet = empty_packet(i == count ? done : GPU_NO_SIGNAL);

        write_slot(hsa_queue_add_write_index_relaxed(stage.queue, 1), &packet, sizeof packet);
        written = i;
        if (i % 2)
            ring_in_handler(0);
    }
    gpu_wait(done);
    set_timer(NULL);
}

const struct scene scenes[] = {
    {"longjmp", leave_by_longjmp},    {"exception", leave_by_exception},
    {"timer-add", add_under_timer},   {"timer-dispatch", dispatch_under_timer},
    {"timer-ring", ring_under_timer}, {0},
};
