/* Unix sockets in the file system. Each function returns a close-on-exec descriptor or -errno. */
#ifndef GTRACE_CLI_SOCKET_H
#define GTRACE_CLI_SOCKET_H

#include <sys/socket.h>

/* Connects a non-blocking stream socket. -EAGAIN means that the listener's backlog is full. */
int socket_connect(const char *path);

/* Binds a non-blocking socket, in place of whatever is at `path`. A SOCK_STREAM also listens. */
int socket_serve(const char *path, int type);

#endif
