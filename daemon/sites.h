/* Clients put sites into words, since the daemon never opens a file that a client names. A user
 * can see and name only the sites of their own modules. */
#ifndef GTRACE_DAEMON_SITES_H
#define GTRACE_DAEMON_SITES_H

#include "daemon/connection.h"

bool sites_are_unresolved(int64_t run_id, uid_t uid);

void sites_send(struct connection *connection, const Gtrace__FindSites *request);

/* Returns what is wrong with the message, or NULL. */
const char *sites_take_texts(uid_t uid, const Gtrace__SiteTexts *texts);

#endif
