#include "cli/attach/session.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "cli/alloc.h"
#include "cli/clock.h"
#include "cli/connection.h"
#include "proto/environment.h"

/* The first retry is immediate; then the delay doubles from 1 ms. */
#define RETRY_MAX_DELAY_MS 250
#define RETRY_AFTER_REFUSAL_MS 5000
#define FAILURES_UNTIL_UNREACHABLE 14 /* about 1.5 s of retries */

struct session {
    char *socket;
    bool is_private;
    struct private_daemon *daemon; /* NULL unless it is this launcher's to start */
    char *daemon_name;             /* for messages */

    Gtrace__Begin *begin;
    Gtrace__Finish finish;
    bool finishing;
    Gtrace__Begun begun;
    const Gtrace__Summary *summary;

    struct connection *connection; /* NULL between attempts */
    bool has_connected;
    unsigned failures; /* since the daemon last answered Begin */
    int64_t retry_at_ms;
    int64_t retry_delay_ms;
    char *problem;
};

static void set_problem(struct session *session, char *problem)
{
    free(session->problem);
    session->problem = problem;
}

static struct session *session_new(Gtrace__Begin *begin, const char *socket, char *daemon_name)
{
    struct session *session = alloc_check(calloc(1, sizeof *session));

    session->begin = begin;
    session->socket = alloc_string(socket);
    session->daemon_name = daemon_name;
    return session;
}

struct session *session_at_socket(Gtrace__Begin *begin, const char *socket, bool is_private)
{
    struct session *session = session_new(begin, socket, alloc_printf("gtraced at %s", socket));

    session->is_private = is_private;
    return session;
}

struct session *session_with_private_daemon(Gtrace__Begin *begin, struct private_daemon *daemon)
{
    struct session *session =
        session_new(begin, private_daemon_socket(daemon),
                    alloc_printf("the private gtraced of %s", private_daemon_database(daemon)));

    session->is_private = true;
    session->daemon = daemon;
    return session;
}

void session_free(struct session *session)
{
    if (!session)
        return;
    connection_close(session->connection);
    private_daemon_free(session->daemon);
    free(session->socket);
    free(session->daemon_name);
    free(session->begun.database);
    free(session->problem);
    free(session);
}

static void queue_begin(struct session *session)
{
    Gtrace__Request request = GTRACE__REQUEST__INIT;

    request.body_case = GTRACE__REQUEST__BODY_BEGIN;
    request.begin = session->begin;
    connection_queue(session->connection, &request);
}

static void queue_finish(struct session *session)
{
    Gtrace__Request request = GTRACE__REQUEST__INIT;

    request.body_case = GTRACE__REQUEST__BODY_FINISH;
    request.finish = &session->finish;
    connection_queue(session->connection, &request);
}

static void retry_later(struct session *session)
{
    int64_t delay_ms = session->retry_delay_ms;

    connection_close(session->connection);
    session->connection = NULL;
    session->retry_at_ms = clock_now_ms() + delay_ms;
    delay_ms = delay_ms ? 2 * delay_ms : 1;
    session->retry_delay_ms = delay_ms < RETRY_MAX_DELAY_MS ? delay_ms : RETRY_MAX_DELAY_MS;
}

/* Each of the steps below returns true if it has an event for the caller. */

static bool fail(struct session *session, const char *action, int error, enum session_event *event)
{
    set_problem(session, alloc_printf("%s %s: %s", action, session->daemon_name,
                                      error == EPERM && session->is_private
                                          ? "its socket belongs to another user"
                                          : strerror(error)));
    retry_later(session);
    if (error == EAGAIN)
        return false;
    *event = connection_is_absent(error) && !session->has_connected ? SESSION_ABSENT
                                                                    : SESSION_UNREACHABLE;
    /* A daemon that was there may be restarting, but one that speaks nonsense will do so again. */
    return !session->has_connected || error == EPROTO ||
           ++session->failures >= FAILURES_UNTIL_UNREACHABLE;
}

static bool connect_again(struct session *session, enum session_event *event)
{
    session->connection =
        session->daemon ? private_daemon_connect(session->daemon) : session_connect_apart(session);
    if (!session->connection)
        return fail(session, session->daemon ? "cannot start" : "cannot connect to", errno, event);
    session->has_connected = true;
    set_problem(session, alloc_printf("%s does not answer", session->daemon_name));
    queue_begin(session);
    if (session->finishing)
        queue_finish(session);
    return false;
}

static bool accept_reply(struct session *session, const Gtrace__Reply *reply,
                         enum session_event *event)
{
    switch (reply->body_case) {
    case GTRACE__REPLY__BODY_BEGUN:
        free(session->begun.database);
        session->begun.database = alloc_string(reply->begun->database);
        session->begun.run_id = reply->begun->run_id;
        session->begin->has_resumed = session->begin->resumed = true;
        session->failures = 0;
        session->retry_delay_ms = 0;
        *event = SESSION_BEGUN;
        return true;
    case GTRACE__REPLY__BODY_WORKING:
        *event = SESSION_WORKING;
        return true;
    case GTRACE__REPLY__BODY_SETTLED:
        *event = SESSION_SETTLED;
        return true;
    case GTRACE__REPLY__BODY_SUMMARY:
        session->summary = reply->summary;
        *event = SESSION_SUMMARY;
        return true;
    case GTRACE__REPLY__BODY_REFUSAL:
        /* A private daemon's reasons name the database, which is all the user knows it by. */
        set_problem(session, session->daemon ? alloc_string(reply->refusal)
                                             : alloc_printf("%s refuses: %s", session->daemon_name,
                                                            reply->refusal));
        session->retry_delay_ms = RETRY_AFTER_REFUSAL_MS;
        retry_later(session);
        *event = SESSION_REFUSED;
        return true;
    default:
        return fail(session, "cannot talk to", EPROTO, event);
    }
}

static bool advance(struct session *session, enum session_event *event)
{
    const Gtrace__Reply *reply;
    int result;

    if (!session->connection && clock_now_ms() >= session->retry_at_ms &&
        connect_again(session, event))
        return true;
    if (!session->connection)
        return false;
    result = connection_exchange(session->connection, &reply);
    if (result == 0)
        return accept_reply(session, reply, event);
    return result != -EAGAIN && fail(session, "cannot talk to", -result, event);
}

enum session_event session_wait(struct session *session, int wake_fd, int64_t deadline_ms)
{
    enum session_event event;

    while (!advance(session, &event)) {
        struct pollfd watched[] = {{.fd = wake_fd, .events = POLLIN}, {.fd = -1}};
        int64_t until_ms = deadline_ms;

        if (clock_now_ms() >= deadline_ms)
            return SESSION_TIMEOUT;
        if (session->connection)
            watched[1] = connection_pollfd(session->connection);
        else if (session->retry_at_ms < until_ms)
            until_ms = session->retry_at_ms;
        poll(watched, sizeof watched / sizeof *watched, clock_timeout_ms(until_ms));
        if (watched[0].revents)
            return SESSION_WOKEN;
    }
    return event;
}

void session_finish(struct session *session, const Gtrace__Finish *finish)
{
    session->finish = *finish;
    session->finishing = true;
    session->retry_at_ms = 0;
    if (session->connection)
        queue_finish(session);
}

void session_leave(struct session *session)
{
    Gtrace__Request request = GTRACE__REQUEST__INIT;
    Gtrace__Leave leave = GTRACE__LEAVE__INIT;

    request.body_case = GTRACE__REQUEST__BODY_LEAVE;
    request.leave = &leave;
    connection_queue(session->connection, &request);
}

struct connection *session_connect_apart(const struct session *session)
{
    return connection_open(session->socket, session->is_private);
}

const Gtrace__Summary *session_summary(const struct session *session)
{
    return session->summary;
}

const Gtrace__Begun *session_begun(const struct session *session)
{
    return &session->begun;
}

const char *session_problem(const struct session *session)
{
    return session->problem;
}

void session_export(const struct session *session)
{
    setenv(ENV_SOCKET, session->socket, 1);
    setenv(ENV_LAUNCH, session->begin->token, 1);
    if (session->is_private)
        setenv(ENV_PRIVATE, "1", 1);
    else
        unsetenv(ENV_PRIVATE);
}
