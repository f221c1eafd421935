/* The receiving end of sd_notify(3). */
#ifndef GTRACE_CLI_KEEPER_NOTIFY_H
#define GTRACE_CLI_KEEPER_NOTIFY_H

#include <stdbool.h>

#include "cli/keeper/store.h"

/* Acts on every message that waits on the non-blocking socket. True if one said READY=1. */
bool notify_drain(int socket_fd, struct store *store);

#endif
