/* The shim's options, read once from the environment. */
#ifndef GTRACE_SHIM_SETTINGS_H
#define GTRACE_SHIM_SETTINGS_H

#include <limits.h>
#include <stdbool.h>

#include "proto/frame.h"
#include "shim/base.h"

/* A lock may be taken before any constructor has run, so zero has to mean "not read yet". */
enum lock_tracing { LOCKS_UNDECIDED, LOCKS_CONTENDED, LOCKS_ALL };

struct settings {
    _Atomic(enum lock_tracing) locks;
    bool all_calls;
    bool drop_when_full;
    bool private_daemon;
    int64_t rank; /* negative if there is none */
    char launch[TOKEN_LENGTH + 1];
    char socket_path[PATH_MAX];
};

extern HIDDEN struct settings settings;

/* Does nothing the second time. Does not allocate. */
void settings_load(void);

#endif
