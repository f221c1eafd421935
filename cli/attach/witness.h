/* Tells a signal for the launcher alone from one for its whole process group or job.
 *
 * kill(2) gives the receiver no way to know. So the launcher keeps a second child, signal-witness,
 * that nobody has a reason to signal by itself: what it also got, the command has got too. It is a
 * program of its own so that pkill, killall and pidof do not take it for the launcher. */
#ifndef GTRACE_CLI_ATTACH_WITNESS_H
#define GTRACE_CLI_ATTACH_WITNESS_H

#include <stdbool.h>
#include <sys/signalfd.h>
#include <sys/types.h>

/* Sent on the witness's standard input, a SOCK_SEQPACKET. It answers with a bool. */
struct witness_question {
    int signal_number;
    pid_t sender;
};

struct witness {
    pid_t pid; /* 0 if there is none */
    int fd;
};

/* The caller has all signals blocked, which the witness inherits. Failing to start is no error:
 * without a witness, only the terminal's signals are recognised. */
void witness_start(struct witness *witness, const char *program);

/* Whether a signal that the launcher has received went to the rest of the group as well. */
bool witness_shares(struct witness *witness, const struct signalfd_siginfo *received);

/* Ends and reaps the witness, if there is one. */
void witness_dismiss(struct witness *witness);

/* For a caller that has reaped the witness itself. */
void witness_forget(struct witness *witness);

#endif
