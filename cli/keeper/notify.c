#include "cli/keeper/notify.h"

#include <err.h>
#include <limits.h>
#include <stdalign.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define NAME_KEY "FDNAME="

struct notification {
    char text[PIPE_BUF + 1];
    int fd; /* -1 if none came */
};

static bool receive(int socket_fd, struct notification *notification)
{
    alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
    struct iovec data = {notification->text, sizeof notification->text - 1};
    struct msghdr message = {
        .msg_iov = &data,
        .msg_iovlen = 1,
        .msg_control = control,
        /* Without the padding, in which the kernel would deliver a second descriptor. */
        .msg_controllen = CMSG_LEN(sizeof(int)),
    };
    ssize_t length = recvmsg(socket_fd, &message, MSG_CMSG_CLOEXEC);
    const struct cmsghdr *header;

    if (length < 0)
        return false;
    notification->text[length] = '\0';
    notification->fd = -1;
    header = CMSG_FIRSTHDR(&message);
    if (header && header->cmsg_type == SCM_RIGHTS)
        memcpy(&notification->fd, CMSG_DATA(header), sizeof notification->fd);
    if (message.msg_flags & MSG_CTRUNC)
        warnx("cannot keep a descriptor: too many are open, or were sent at once");
    return true;
}

static bool act_on(struct notification *notification, struct store *store)
{
    const char *name = "";
    bool ready = false;
    bool add = false;
    bool remove = false;

    for (char *rest = notification->text, *line; (line = strsep(&rest, "\n"));) {
        ready |= strcmp(line, "READY=1") == 0;
        add |= strcmp(line, "FDSTORE=1") == 0;
        remove |= strcmp(line, "FDSTOREREMOVE=1") == 0;
        if (strncmp(line, NAME_KEY, strlen(NAME_KEY)) == 0)
            name = line + strlen(NAME_KEY);
    }
    if (remove)
        store_remove(store, name);
    if (notification->fd >= 0 && add)
        store_add(store, name, notification->fd);
    else if (notification->fd >= 0)
        close(notification->fd);
    return ready;
}

bool notify_drain(int socket_fd, struct store *store)
{
    struct notification notification;
    bool ready = false;

    while (receive(socket_fd, &notification))
        ready |= act_on(&notification, store);
    return ready;
}
