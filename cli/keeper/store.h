/* The descriptors that are kept for gtraced while it restarts, as in systemd's descriptor store. */
#ifndef GTRACE_CLI_KEEPER_STORE_H
#define GTRACE_CLI_KEEPER_STORE_H

#include <stdbool.h>
#include <stddef.h>

/* All zeros is an empty store. */
struct store {
    struct stored_fd *entries;
    size_t count;
    size_t names_length; /* with a separator each */
};

/* Takes `fd`, in place of any other of that name. If it cannot be kept, logs why and closes it. */
void store_add(struct store *store, const char *name, int fd);

void store_remove(struct store *store, const char *name);
void store_clear(struct store *store);

/* For a child that is about to exec: lays out the listener and the store as sd_listen_fds(3)
 * expects them, with the keeper's lock beyond them. Sets errno on failure. */
bool store_hand_over(struct store *store);

#endif
