#include "cli/keeper/store.h"

#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/alloc.h"
#include "cli/keeper/keeper.h"

#define LISTENER_NAME "listener"
#define FIRST_STORED_FD (KEEPER_LISTENER_FD + 1)
#define NAME_MAX_BYTES 255

/* exec refuses an environment string of more than 128 KiB, and the daemon must always start. */
#define NAMES_MAX_BYTES (128 * 1024 - sizeof "LISTEN_FDNAMES=" LISTENER_NAME)

/* Likewise, it needs some descriptors beyond those that it is given. */
#define SPARE_FDS 64

struct stored_fd {
    char *name;
    int fd;
};

void store_add(struct store *store, const char *name, int fd)
{
    size_t length = strlen(name);
    const char *objection = NULL;

    store_remove(store, name);
    if (length == 0 || length > NAME_MAX_BYTES || strchr(name, ':'))
        objection = "its name is not valid";
    else if (store->names_length + length + 1 > NAMES_MAX_BYTES ||
             fd >= getdtablesize() - SPARE_FDS)
        objection = "the store is full";
    if (objection) {
        warnx("cannot keep the descriptor '%s': %s", name, objection);
        close(fd);
        return;
    }
    store->entries =
        alloc_check(reallocarray(store->entries, store->count + 1, sizeof *store->entries));
    store->entries[store->count++] = (struct stored_fd){alloc_string(name), fd};
    store->names_length += length + 1;
}

static void remove_entry(struct store *store, size_t index)
{
    struct stored_fd removed = store->entries[index];

    store->entries[index] = store->entries[--store->count];
    store->names_length -= strlen(removed.name) + 1;
    close(removed.fd);
    free(removed.name);
}

void store_remove(struct store *store, const char *name)
{
    for (size_t i = 0; i < store->count; i++) {
        if (strcmp(store->entries[i].name, name) == 0) {
            remove_entry(store, i);
            return;
        }
    }
}

void store_clear(struct store *store)
{
    while (store->count > 0)
        remove_entry(store, store->count - 1);
    free(store->entries);
    store->entries = NULL;
}

static int compare_fds(const void *left, const void *right)
{
    return ((const struct stored_fd *)left)->fd - ((const struct stored_fd *)right)->fd;
}

static bool export_number(const char *variable, long number)
{
    char text[24];

    snprintf(text, sizeof text, "%ld", number);
    return setenv(variable, text, 1) == 0;
}

static bool export_names(const struct store *store)
{
    char *names = alloc_check(malloc(sizeof LISTENER_NAME + store->names_length));
    char *end = stpcpy(names, LISTENER_NAME);
    bool exported;

    for (size_t i = 0; i < store->count; i++)
        end = stpcpy(stpcpy(end, ":"), store->entries[i].name);
    exported = setenv("LISTEN_FDNAMES", names, 1) == 0;
    free(names);
    return exported;
}

bool store_hand_over(struct store *store)
{
    int count = (int)store->count;

    /* The daemon shares the lock, so that no second one starts if only the keeper is killed. */
    if (fcntl(KEEPER_LOCK_FD, F_DUPFD, FIRST_STORED_FD + count) < 0)
        return false;

    /* In ascending order each moves down, onto a number that has been dealt with. */
    if (count > 0)
        qsort(store->entries, store->count, sizeof *store->entries, compare_fds);
    for (int i = 0; i < count; i++) {
        if (dup2(store->entries[i].fd, FIRST_STORED_FD + i) < 0)
            return false;
    }
    return export_number("LISTEN_PID", getpid()) && export_number("LISTEN_FDS", 1 + count) &&
           export_names(store);
}
