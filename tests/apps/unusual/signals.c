/* Unusual uses of completion signals. */
#include "tests/apps/unusual/stage.h"

#define SHARERS 4

/* Kernels that are all submitted before the first can start. */
static void submit_sharers(hsa_signal_t signal)
{
    hsa_kernel_dispatch_packet_t packet = overlapping_packet(50000, signal);
    hsa_signal_t gate = close_gate();

    for (int i = 0; i < SHARERS; i++)
        gpu_submit(stage.queue, &packet);
    open_gate(gate);
}

/* After each group, a kernel has the same signal to itself. */
static void share_from(hsa_signal_value_t start, unsigned groups)
{
    stage_open();

    hsa_signal_t signal = gpu_create_signal();

    for (unsigned i = 0; i < groups; i++) {
        hsa_signal_store_relaxed(signal, start);
        submit_sharers(signal);
        wait_for_value(signal, start - SHARERS);
        hsa_signal_store_relaxed(signal, 1);
        gpu_dispatch(stage.queue, &stage.empty, NULL, signal);
        gpu_wait(signal);
    }
}

static void share_down_to_zero(unsigned count)
{
    share_from(SHARERS, count);
}

static void share_above_zero(unsigned count)
{
    share_from(1000, count);
}

static void share_below_zero(unsigned count)
{
    share_from(0, count);
}

/* Each is shorter than the one before, and the first outlasts many. */
static void finish_out_of_order(unsigned count)
{
    stage_open();

    hsa_signal_t gate = close_gate();

    for (unsigned i = 0; i < count - 1; i++) {
        hsa_kernel_dispatch_packet_t packet = overlapping_packet(
            i == 0 ? 30000000 : (count - i) * 5000, i % 3 ? GPU_NO_SIGNAL : gpu_create_signal());

        gpu_submit(stage.queue, &packet);
    }
    open_gate(gate);
    run_kernels(stage.queue, 1);
}

/* The program learns of the end from another signal, and resets this one unseen. */
static void reset_unobserved(unsigned count)
{
    stage_open();

    hsa_signal_t signal = gpu_create_signal();

    for (unsigned i = 0; i < count / 2; i++) {
        gpu_dispatch(stage.queue, &stage.empty, NULL, signal);
        run_kernels(stage.queue, 1);
        hsa_signal_store_relaxed(signal, 1);
    }
}

static void turn_profiling_off(unsigned count)
{
    stage_open();
    GPU_CHECK(hsa_amd_profiling_set_profiler_enabled(stage.queue, false));
    run_kernels(stage.queue, count);
}

const struct scene scenes[] = {
    {"shared-to-zero", share_down_to_zero},
    {"shared-above-zero", share_above_zero},
    {"shared-below-zero", share_below_zero},
    {"out-of-order", finish_out_of_order},
    {"reset", reset_unobserved},
    {"profiling-off", turn_profiling_off},
    {0},
};
