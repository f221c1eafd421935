#include "cli/attach/witness.h"

#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* It takes this long only if it has been stopped. */
#define ANSWER_TIMEOUT_MS 2000

void witness_start(struct witness *witness, const char *program)
{
    char *const arguments[] = {basename(program), NULL};
    char *const no_environment[] = {NULL};
    posix_spawn_file_actions_t actions;
    int ends[2];

    witness->pid = 0;
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return;
    witness->fd = ends[0];
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
    posix_spawn_file_actions_addclose(&actions, STDERR_FILENO);
    if (posix_spawn(&witness->pid, program, &actions, NULL, arguments, no_environment) != 0)
        witness_forget(witness);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
}

static bool ask(const struct witness *witness, const struct signalfd_siginfo *received,
                bool *shared)
{
    struct witness_question question = {(int)received->ssi_signo, (pid_t)received->ssi_pid};
    struct pollfd answer = {.fd = witness->fd, .events = POLLIN};

    return send(witness->fd, &question, sizeof question, MSG_NOSIGNAL) > 0 &&
           poll(&answer, 1, ANSWER_TIMEOUT_MS) > 0 &&
           recv(witness->fd, shared, sizeof *shared, 0) > 0;
}

bool witness_shares(struct witness *witness, const struct signalfd_siginfo *received)
{
    bool shared;

    /* Only kill(2) and the kernel signal groups. */
    if (received->ssi_code != SI_USER && received->ssi_code != SI_KERNEL)
        return false;
    if (witness->pid && ask(witness, received, &shared))
        return shared;
    witness_dismiss(witness);
    /* A terminal that hangs up signals only the session's leader. */
    return received->ssi_code == SI_KERNEL &&
           (received->ssi_signo != SIGHUP || getsid(0) != getpid());
}

void witness_dismiss(struct witness *witness)
{
    if (!witness->pid)
        return;
    kill(witness->pid, SIGKILL);
    waitpid(witness->pid, NULL, 0);
    witness_forget(witness);
}

void witness_forget(struct witness *witness)
{
    close(witness->fd);
    witness->pid = 0;
}
