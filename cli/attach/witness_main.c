/* signal-witness lets every signal stay pending, and says on request whether it has a certain one.
 * witness.h explains why. */
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/attach/witness.h"

/* A signal for the group is here before the launcher has it: the kernel starts with the newest
 * member. A scheduler signals a job's processes one by one, and needs a moment to get here. */
#define GRACE_NS 20000000

static bool has_received(const struct witness_question *question)
{
    const struct timespec grace = {.tv_nsec = GRACE_NS};
    siginfo_t received;
    sigset_t wanted;

    sigemptyset(&wanted);
    sigaddset(&wanted, question->signal_number);
    return sigtimedwait(&wanted, &received, &grace) > 0 && received.si_pid == question->sender;
}

int main(void)
{
    struct witness_question question;

    while (read(STDIN_FILENO, &question, sizeof question) == (ssize_t)sizeof question) {
        bool answer = has_received(&question);

        if (write(STDIN_FILENO, &answer, sizeof answer) < 0)
            return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}
