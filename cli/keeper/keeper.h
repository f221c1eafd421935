/* How gtrace-attach starts `gtrace-keeper DATABASE STEM`. */
#ifndef GTRACE_CLI_KEEPER_KEEPER_H
#define GTRACE_CLI_KEEPER_KEEPER_H

/* The daemon's program. As an argument, it would make `pkill -f gtraced` hit the keeper too. */
#define KEEPER_DAEMON_VARIABLE "KEEPER_DAEMON"

/* The descriptors that it inherits, besides the log as stderr, open for reading too. */
#define KEEPER_LISTENER_FD 3
#define KEEPER_LOCK_FD 4

/* Its files are STEM plus one of these. They belong to whoever holds the lock. */
#define KEEPER_SOCKET_SUFFIX ".sock"
#define KEEPER_NOTIFY_SUFFIX ".notify"
#define KEEPER_LOG_SUFFIX ".log"
#define KEEPER_LOCK_SUFFIX ".lock"

void keeper_remove_files(const char *stem);

#endif
