#include "daemon/ingest/calibration.h"

#include <stddef.h>

#include "daemon/host.h"

#define SAMPLE_CAPACITY 4096

static struct {
    struct clock_pair at[SAMPLE_CAPACITY];
    size_t count;
} samples;

/* The past is kept ever more coarsely: only a long wait's start reaches back there. */
static void thin_out(void)
{
    size_t kept = 0;

    for (size_t i = 0; i < samples.count; i++) {
        if (i % 2 == 0 || i >= SAMPLE_CAPACITY / 2)
            samples.at[kept++] = samples.at[i];
    }
    samples.count = kept;
}

void calibration_add(struct clock_pair sample)
{
    /* The TSC can start again from zero after a suspend. */
    while (samples.count && samples.at[samples.count - 1].ticks >= sample.ticks)
        samples.count--;
    if (samples.count == SAMPLE_CAPACITY)
        thin_out();
    samples.at[samples.count++] = sample;
}

void calibration_sample(void)
{
    struct clock_pair sample = clock_read_pair();

    sample.ns -= (uint64_t)host_clock_shift();
    calibration_add(sample);
}

/* The first sample after `ticks`; samples.count if there is none. */
static size_t find_after(uint64_t ticks)
{
    size_t low = 0;
    size_t high = samples.count;

    while (low < high) {
        size_t middle = (low + high) / 2;

        if (samples.at[middle].ticks > ticks)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

uint64_t calibration_seek(struct process_clock *clock, uint64_t ticks)
{
    if (ticks <= clock->birth.ticks)
        return clock->birth.ns;
    if (find_after(ticks) == samples.count)
        calibration_sample();

    size_t after = find_after(ticks);

    /* An event cannot be in the future. */
    if (after == samples.count)
        return samples.at[after - 1].ns;

    struct clock_pair to = samples.at[after];

    clock->from = after > 0 && samples.at[after - 1].ticks > clock->birth.ticks
                      ? samples.at[after - 1]
                      : clock->birth;
    clock->length = to.ticks - clock->from.ticks;
    clock->rate =
        to.ns > clock->from.ns ? (double)(to.ns - clock->from.ns) / (double)clock->length : 0;
    return calibration_interpolate(clock, ticks);
}
