/* The variables through which gtrace-attach, or a user, steers the shim. */
#ifndef GTRACE_PROTO_ENVIRONMENT_H
#define GTRACE_PROTO_ENVIRONMENT_H

#define ENV_SOCKET "GTRACE_SOCKET"   /* absolute path; the service's socket if unset */
#define ENV_PRIVATE "GTRACE_PRIVATE" /* "1": the daemon must belong to this user */
#define ENV_LAUNCH "GTRACE_LAUNCH"   /* the launcher's token */
#define ENV_CALLS "GTRACE_CALLS"     /* "default" or "all" */
#define ENV_LOCKS "GTRACE_LOCKS"     /* "contended" or "all" */
#define ENV_ON_FULL "GTRACE_ON_FULL" /* "wait" or "drop" */

#endif
