/* Tells the clients that wait for a daemon why there will be none. */
#ifndef GTRACE_CLI_KEEPER_REFUSAL_H
#define GTRACE_CLI_KEEPER_REFUSAL_H

/* Shuts the listener, and answers each waiting client with the log's last line. */
void refusal_send_to_all(int listener_fd, int log_fd);

#endif
