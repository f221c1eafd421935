/* A process's recording: its arena and clock. It begins with the first event. */
#ifndef GTRACE_SHIM_SESSION_H
#define GTRACE_SHIM_SESSION_H

#include <stdalign.h>
#include <sys/types.h>

#include "proto/arena.h"
#include "proto/clock.h"
#include "shim/base.h"

/* A page of its own, which a child finds zeroed however it was forked. Every other module's
 * state is reached through it, or is set up afresh when a session opens. */
struct session {
    alignas(4096) struct arena *arena;
    _Atomic bool runtime; /* ROCr is running, and its queues are traced */
    uint32_t chunk_count;
    bool uses_tsc;
    int64_t clock_shift;
    pid_t pid;
    _Atomic bool open;
    int failure; /* an errno, if it could not be opened */
    struct lock opening;
    _Atomic uint32_t connections; /* how many it has made */
    _Atomic uint32_t range;       /* the name of the latest open range that is no thread's own */
    struct clock_pair started;
    struct {
        struct lock lock; /* guards starting and stopping */
        _Atomic bool running;
        bool main_thread_gone;
    } drain;
};

extern HIDDEN struct session session;

/* Notes the start of a process image, or of a forked child. Does nothing the second time. */
void session_prepare(void);

/* False in a vfork child, which shares the session but must not speak for it. */
bool session_is_ours(void);

/* Opens the session if that has not been tried. Returns whether it is open. */
bool session_ensure(void);

INLINE uint64_t session_stamp(void)
{
    if (likely(session.uses_tsc))
        return clock_ticks();
    return clock_ns(CLOCK_BOOTTIME) - (uint64_t)session.clock_shift;
}

/* These two need an open session. */
void session_lose(enum loss_subject subject, enum loss_reason reason, uint64_t count);

/* Leaves word of a loss that counts only if it still stands when the process ends. */
void session_lose_tentatively(enum loss_reason reason);

#endif
