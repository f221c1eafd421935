/* Chooses the daemon, and begins a run there. */
#ifndef GTRACE_CLI_ATTACH_LAUNCH_H
#define GTRACE_CLI_ATTACH_LAUNCH_H

#include <stdbool.h>

#include "cli/attach/options.h"
#include "cli/attach/session.h"
#include "proto/frame.h"

struct launch {
    char token[TOKEN_LENGTH + 1];
    Gtrace__Begin begin;
    struct session *session;
};

/* Returns once a daemon has answered, or reports why none has. Either way, free the launch. */
bool launch_begin(struct launch *launch, const struct options *options);

void launch_free(struct launch *launch);

#endif
