/* Routes what clients send. Each function returns why the client is to be dropped, or NULL. */
#ifndef GTRACE_DAEMON_REQUESTS_H
#define GTRACE_DAEMON_REQUESTS_H

#include "daemon/connection.h"

/* The fault is the database's: the client is dropped without a word, and will come back. */
extern const char requests_try_later[];

const char *requests_take(struct connection *connection, const Gtrace__Request *request);

/* Takes over the descriptor. */
const char *requests_take_arena(struct connection *connection, int fd);

void requests_hang_up(struct connection *connection);

#endif
