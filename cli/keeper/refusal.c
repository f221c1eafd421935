#include "cli/keeper/refusal.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "cli/alloc.h"
#include "proto/frame.h"
#include "proto/gtrace.pb-c.h"

#define DAEMON_PREFIX "gtraced: "
#define LINE_MAX_BYTES (2 * PATH_MAX)

static char *last_line(int log_fd)
{
    char tail[LINE_MAX_BYTES + 1];
    off_t start = lseek(log_fd, 0, SEEK_END) - LINE_MAX_BYTES;
    ssize_t length = pread(log_fd, tail, LINE_MAX_BYTES, start > 0 ? start : 0);
    const char *line;

    while (length > 0 && tail[length - 1] == '\n')
        length--;
    if (length <= 0)
        return alloc_string("gtraced failed, and its log could not be written");
    tail[length] = '\0';
    line = strrchr(tail, '\n');
    line = line ? line + 1 : tail;
    if (strncmp(line, DAEMON_PREFIX, strlen(DAEMON_PREFIX)) == 0)
        line += strlen(DAEMON_PREFIX);
    return alloc_string(line);
}

void refusal_send_to_all(int listener_fd, int log_fd)
{
    Gtrace__Reply reply = GTRACE__REPLY__INIT;
    uint8_t *frame;
    size_t size;
    int client;

    reply.body_case = GTRACE__REPLY__BODY_REFUSAL;
    reply.refusal = last_line(log_fd);
    frame = alloc_check(malloc(frame_size(&reply.base)));
    size = frame_pack(&reply.base, frame);

    /* From here on nobody joins the queue, and accept fails once it is empty. */
    shutdown(listener_fd, SHUT_RD);
    while ((client = accept4(listener_fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC)) >= 0) {
        send(client, frame, size, MSG_NOSIGNAL);
        close(client);
    }
    free(frame);
    free(reply.refusal);
}
