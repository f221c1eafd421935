/* The work is done in a child with a connection of its own. Reading one large library's debug
 * information can outlast any deadline, and a crash on a damaged one must not become the job's
 * exit status. */
#include "cli/attach/resolution.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/clock.h"
#include "cli/sites/resolver.h"
#include "proto/frame.h"

/* Texts are handed over this often, so that little is lost when time runs out. */
#define ROUND_MS 50
#define ROUND_MAX_TEXTS (FRAME_MAX_BYTES / LABEL_MAX_BYTES / 2)

/* Returns NULL if there are no more, or on failure. */
static const Gtrace__Sites *find_sites(struct connection *connection, int64_t run_id, int64_t after)
{
    Gtrace__Request request = GTRACE__REQUEST__INIT;
    Gtrace__FindSites find = GTRACE__FIND_SITES__INIT;
    const Gtrace__Reply *reply;

    find.run_id = run_id;
    find.after = after;
    request.body_case = GTRACE__REQUEST__BODY_FIND_SITES;
    request.find_sites = &find;
    connection_queue(connection, &request);
    if (connection_await(connection, &reply, CLOCK_NEVER) < 0 ||
        reply->body_case != GTRACE__REPLY__BODY_SITES || reply->sites->n_sites == 0)
        return NULL;
    return reply->sites;
}

/* Queues the texts of the first few sites. Returns the id of the last that it looked at. */
static int64_t describe_round(struct connection *connection, struct resolver *resolver,
                              const Gtrace__Sites *sites)
{
    int64_t ids[ROUND_MAX_TEXTS];
    char *texts[ROUND_MAX_TEXTS];
    Gtrace__Request request = GTRACE__REQUEST__INIT;
    Gtrace__SiteTexts message = GTRACE__SITE_TEXTS__INIT;
    int64_t until_ms = clock_now_ms() + ROUND_MS;
    size_t seen = 0;
    size_t count = 0;

    do {
        ids[count] = sites->sites[seen]->id;
        texts[count] = resolver_describe(resolver, sites->sites[seen++]);
        count += texts[count] != NULL;
    } while (seen < sites->n_sites && count < ROUND_MAX_TEXTS && clock_now_ms() < until_ms);

    message.n_id = message.n_text = count;
    message.id = ids;
    message.text = texts;
    request.body_case = GTRACE__REQUEST__BODY_SITE_TEXTS;
    request.site_texts = &message;
    connection_queue(connection, &request);
    while (count > 0)
        free(texts[--count]);
    return sites->sites[seen - 1]->id;
}

/* The answer to the last search shows that the daemon has taken all the texts. */
static _Noreturn void work(const struct session *session)
{
    struct connection *connection = session_connect_apart(session);
    struct resolver *resolver = resolver_new();
    const Gtrace__Sites *sites;
    int64_t after = 0;

    prctl(PR_SET_PDEATHSIG, SIGKILL);
    while (connection && (sites = find_sites(connection, session_begun(session)->run_id, after)))
        after = describe_round(connection, resolver, sites);
    resolver_free(resolver);
    connection_close(connection);
    _exit(EXIT_SUCCESS);
}

static int await_worker(int worker_fd, const struct child *child, int64_t deadline_ms)
{
    struct pollfd watched[] = {{.fd = worker_fd}, {.fd = child->signal_fd, .events = POLLIN}};
    int interruption = 0;

    while (!interruption && !watched[0].revents && clock_now_ms() < deadline_ms) {
        poll(watched, sizeof watched / sizeof *watched, clock_timeout_ms(deadline_ms));
        interruption = child_interruption(child);
    }
    return interruption;
}

int resolution_run(const struct session *session, const struct child *child, int64_t deadline_ms)
{
    int lifeline[2]; /* hangs up when the worker ends */
    int interruption = 0;
    pid_t worker;

    if (pipe2(lifeline, O_CLOEXEC) < 0)
        return 0;
    worker = fork();
    if (worker == 0)
        work(session);
    close(lifeline[1]);
    if (worker > 0) {
        interruption = await_worker(lifeline[0], child, deadline_ms);
        kill(worker, SIGKILL);
        waitpid(worker, NULL, 0);
    }
    close(lifeline[0]);
    return interruption;
}
