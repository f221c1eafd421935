#include "shim/link.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "proto/frame.h"
#include "shim/chunks.h"
#include "shim/descriptor.h"
#include "shim/outbox.h"
#include "shim/session.h"
#include "shim/settings.h"

#define RETRY_NS (20 * NS_PER_MS)
#define RETRY_AFTER_REFUSAL_NS (5 * NS_PER_SECOND)
#define HAND_OVER_NS NS_PER_SECOND
#define AWAIT_ROOM_MS 4
#define AWAIT_WELCOME_MS 250
#define SENDS_PER_PUMP 16
#define REPLY_MAX_BYTES (ARENA_STREAMS * 16)

struct buffers {
    struct outbox outbox;
    uint8_t replies[REPLY_MAX_BYTES];
    max_align_t scratch[2 * (size_t)REPLY_MAX_BYTES / sizeof(max_align_t)];
};

static struct {
    struct lock lock; /* guards the rest; only ever tried, so it has no place in any order */
    struct descriptor socket;
    struct descriptor arena;
    struct buffers *buffers;
    size_t reply_bytes;
    bool has_connected;
    bool awaiting_cursors;
    bool arena_offered;
    bool arena_held; /* by a daemon that has not been seen to go */
    int error;
    uint64_t down_since;
    uint64_t retry_at;
} link_state;

void link_forget_inherited(void)
{
    descriptor_close(&link_state.socket);
    descriptor_close(&link_state.arena);
    memset(&link_state, 0, sizeof link_state);
}

bool link_allocate(void)
{
    link_forget_inherited();
    link_state.buffers = allocate_pages(sizeof *link_state.buffers);
    return link_state.buffers != NULL;
}

static void hang_up(int error)
{
    uint64_t now = clock_ns(CLOCK_MONOTONIC);

    descriptor_close(&link_state.socket);
    link_state.error = error;
    link_state.retry_at = now + (error == EPROTO ? RETRY_AFTER_REFUSAL_NS : RETRY_NS);
    if (link_state.down_since == 0)
        link_state.down_since = now;
}

/* A private daemon's folder can be removed and made again by somebody else. */
static bool peer_is_trusted(int socket_fd)
{
    struct ucred peer;
    socklen_t size = sizeof peer;

    return !settings.private_daemon || geteuid() == 0 ||
           (getsockopt(socket_fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
            (peer.uid == geteuid() || peer.uid == 0));
}

/* Returns 0 or an errno. */
static int dial(void)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    size_t length = strlen(settings.socket_path);

    if (length >= sizeof address.sun_path)
        return ENAMETOOLONG;
    memcpy(address.sun_path, settings.socket_path, length);

    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

    if (fd < 0)
        return errno;
    link_state.socket = descriptor_adopt(fd);
    if (!link_state.socket.open)
        return EBADF;
    if (connect(link_state.socket.number, (struct sockaddr *)&address, sizeof address) != 0)
        return errno;
    if (!peer_is_trusted(link_state.socket.number))
        return EPERM;

    /* The first time, no daemon can have anything yet, so there is no need to wait and hear. */
    link_state.awaiting_cursors = link_state.has_connected;
    link_state.has_connected = true;
    session.connections++;
    link_state.arena_offered = false;
    link_state.reply_bytes = 0;
    outbox_rewind(&link_state.buffers->outbox);
    return 0;
}

static void take_cursors(const Gtrace__Cursors *cursors)
{
    for (size_t i = 0; i < cursors->n_stream && i < cursors->n_position; i++)
        outbox_acknowledge(&link_state.buffers->outbox, cursors->stream[i], cursors->position[i]);
    chunks_announce_progress();
}

static bool take_reply(const Gtrace__Reply *reply)
{
    if (reply && reply->body_case == GTRACE__REPLY__BODY_WELCOME) {
        take_cursors(reply->welcome);
        link_state.awaiting_cursors = false;
        link_state.down_since = 0;
        return true;
    }
    if (reply && reply->body_case == GTRACE__REPLY__BODY_ACK) {
        take_cursors(reply->ack);
        return true;
    }
    return false;
}

/* Returns 0 or an errno. */
static int receive(enum link_activity *activity)
{
    struct buffers *buffers = link_state.buffers;
    struct frame_scratch scratch = {(uint8_t *)buffers->scratch, sizeof buffers->scratch, 0};
    ssize_t received = recv(link_state.socket.number, buffers->replies + link_state.reply_bytes,
                            sizeof buffers->replies - link_state.reply_bytes, MSG_DONTWAIT);
    size_t used = 0;
    size_t size;

    if (received < 0)
        return errno == EAGAIN ? 0 : errno;
    if (received == 0)
        return ECONNRESET;
    *activity = LINK_ACTIVE;
    link_state.reply_bytes += (size_t)received;
    while (frame_peek(buffers->replies + used, link_state.reply_bytes - used, &size) ==
           FRAME_WHOLE) {
        if (!take_reply(
                frame_unpack(&gtrace__reply__descriptor, buffers->replies + used, size, &scratch)))
            return EPROTO;
        used += size;
    }
    link_state.reply_bytes -= used;
    memmove(buffers->replies, buffers->replies + used, link_state.reply_bytes);
    return size > sizeof buffers->replies ? EPROTO : 0;
}

/* The arena's descriptor goes with a connection's first bytes. */
static ssize_t send_bytes(struct iovec bytes)
{
    union {
        struct cmsghdr header;
        char space[CMSG_SPACE(sizeof(int))];
    } control = {.space = {0}};
    struct msghdr message = {.msg_iov = &bytes, .msg_iovlen = 1};
    bool with_arena = !link_state.arena_offered && descriptor_is_intact(&link_state.arena);

    if (with_arena) {
        control.header = (struct cmsghdr){CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS};
        memcpy(CMSG_DATA(&control.header), &link_state.arena.number, sizeof(int));
        message.msg_control = &control;
        message.msg_controllen = sizeof control;
    }

    ssize_t sent = sendmsg(link_state.socket.number, &message, MSG_DONTWAIT | MSG_NOSIGNAL);

    if (sent > 0) {
        link_state.arena_offered = true;
        link_state.arena_held |= with_arena;
    }
    return sent;
}

/* Returns 0 or an errno. */
static int transmit(bool flush, enum link_activity *activity)
{
    struct outbox *outbox = &link_state.buffers->outbox;

    if (flush)
        outbox_flush(outbox);
    for (int i = 0; i < SENDS_PER_PUMP; i++) {
        struct iovec bytes = outbox_peek(outbox, !link_state.awaiting_cursors);

        if (bytes.iov_len == 0)
            return 0;
        /* Encoding takes long enough for the program to have reused the number meanwhile. */
        if (!descriptor_is_intact(&link_state.socket))
            return EBADF;

        ssize_t sent = send_bytes(bytes);

        if (sent < 0 && errno != EAGAIN)
            return errno;
        if (sent < 0)
            break;
        outbox_consume(outbox, (size_t)sent);
    }
    /* Also when there is only more to send: waiting for room then returns at once. */
    *activity = LINK_BLOCKED;
    return 0;
}

static enum link_activity pump(bool flush)
{
    enum link_activity activity = LINK_IDLE;
    int error = 0;

    if (descriptor_is_intact(&link_state.socket))
        error = receive(&activity);
    else if (clock_ns(CLOCK_MONOTONIC) >= link_state.retry_at)
        error = dial();
    else
        return LINK_IDLE;
    if (!error)
        error = transmit(flush, &activity);
    if (error == ECONNRESET || error == EPIPE || error == EPROTO)
        link_state.arena_held = false;
    if (error)
        hang_up(error);
    return activity;
}

enum link_activity link_pump(bool flush)
{
    if (!lock_try(&link_state.lock))
        return LINK_IDLE;

    enum link_activity activity = pump(flush);

    lock_release(&link_state.lock);
    return activity;
}

void link_open(int arena_fd)
{
    link_state.arena = descriptor_adopt(arena_fd);
    link_pump(false);
    /* Its run may have been resumed already, and the daemon says so before it answers. */
    if (settings.paused && link_state.socket.open)
        poll(&(struct pollfd){link_state.socket.number, POLLIN, 0}, 1, AWAIT_WELCOME_MS);
}

void link_await_room(void)
{
    struct pollfd socket = {link_state.socket.number, POLLIN | POLLOUT, 0};

    poll(&socket, 1, AWAIT_ROOM_MS);
}

static bool daemon_is_listening(void)
{
    struct pollfd socket = {link_state.socket.number, POLLRDHUP, 0};

    return descriptor_is_intact(&link_state.socket) && poll(&socket, 1, 0) == 0;
}

/* Returns 0, an errno, or EAGAIN if it is worth another try. */
static int try_hand_over(void)
{
    if (link_state.arena_offered && daemon_is_listening())
        return 0;
    /* One pump to notice that the connection is gone, and one to make another. */
    for (int i = 0; i < 2 && !(link_state.arena_offered && daemon_is_listening()); i++) {
        link_state.retry_at = 0;
        pump(false);
    }
    if (link_state.arena_held || (link_state.arena_offered && daemon_is_listening()))
        return 0;
    if (link_state.has_connected &&
        clock_ns(CLOCK_MONOTONIC) < link_state.down_since + HAND_OVER_NS)
        return EAGAIN;
    return link_state.error ? link_state.error : EAGAIN;
}

int link_hand_over(void)
{
    uint64_t deadline = clock_ns(CLOCK_MONOTONIC) + HAND_OVER_NS;
    int error = EAGAIN;

    while (error == EAGAIN && clock_ns(CLOCK_MONOTONIC) < deadline) {
        bool locked = lock_try(&link_state.lock);

        if (locked) {
            error = try_hand_over();
            lock_release(&link_state.lock);
        } else if (link_state.arena_held) {
            return 0;
        }
        if (error == EAGAIN)
            poll(NULL, 0, locked ? (int)(RETRY_NS / NS_PER_MS) : 1);
    }
    return error == EAGAIN && link_state.error ? link_state.error : error;
}
