/* The clock for timeouts. */
#ifndef GTRACE_CLI_CLOCK_H
#define GTRACE_CLI_CLOCK_H

#include <stdint.h>
#include <time.h>

#define CLOCK_NEVER INT64_MAX

static inline int64_t clock_now_ms(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* The timeout with which poll(2) returns at the deadline. */
static inline int clock_timeout_ms(int64_t deadline_ms)
{
    int64_t left_ms = deadline_ms - clock_now_ms();

    if (deadline_ms == CLOCK_NEVER)
        return -1;
    return left_ms > 0 ? (int)left_ms : 0;
}

#endif
