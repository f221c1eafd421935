#include "cli/socket.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/un.h>
#include <unistd.h>

static int open_for(const char *path, int type, struct sockaddr_un *address)
{
    size_t size = strlen(path) + 1;
    int fd;

    if (size > sizeof address->sun_path)
        return -ENAMETOOLONG;
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    memcpy(address->sun_path, path, size);
    fd = socket(AF_UNIX, type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    return fd < 0 ? -errno : fd;
}

static int close_failed(int fd)
{
    int error = errno;

    close(fd);
    return -error;
}

int socket_connect(const char *path)
{
    struct sockaddr_un address;
    int fd = open_for(path, SOCK_STREAM, &address);

    if (fd >= 0 && connect(fd, (struct sockaddr *)&address, sizeof address) < 0)
        return close_failed(fd);
    return fd;
}

int socket_serve(const char *path, int type)
{
    struct sockaddr_un address;
    int fd = open_for(path, type, &address);

    if (fd < 0)
        return fd;
    unlink(path);
    if (bind(fd, (struct sockaddr *)&address, sizeof address) < 0)
        return close_failed(fd);
    /* The kernel cuts the backlog to the most that it allows. */
    if (type == SOCK_STREAM && listen(fd, INT_MAX) < 0)
        return close_failed(fd);
    return fd;
}
