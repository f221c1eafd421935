/* How gtrace-attach starts `gtrace-keeper DAEMON DATABASE STEM`. */
#ifndef GTRACE_CLI_KEEPER_KEEPER_H
#define GTRACE_CLI_KEEPER_KEEPER_H

/* The descriptors that it inherits, besides the log as stderr, open for reading too. */
#define KEEPER_LISTENER_FD 3
#define KEEPER_LOCK_FD 4

/* Its files are STEM plus one of these. They belong to whoever holds the lock. */
#define KEEPER_SOCKET_SUFFIX ".sock"
#define KEEPER_NOTIFY_SUFFIX ".notify"
#define KEEPER_LOG_SUFFIX ".log"
#define KEEPER_LOCK_SUFFIX ".lock"

#endif
