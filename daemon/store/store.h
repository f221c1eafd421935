/* The database as a file: opening, checking and closing it, and the disk that it is on. */
#ifndef GTRACE_DAEMON_STORE_STORE_H
#define GTRACE_DAEMON_STORE_STORE_H

#include <stdbool.h>

/* A shared database keeps its WAL files, without which a user who can only read cannot open it.
 * Any other is left as one plain file. `path` must outlive the store. Logs why it fails. */
bool store_open(const char *path, bool shared);

/* Whatever was not committed is dropped. */
void store_close(void);

/* Empties the WAL, so that the file can be copied or replaced as it stands. */
void store_rest(void);

/* Whether the path no longer names the file that is open, or that was emptied, or overwritten
 * while resting. */
bool store_was_replaced(void);

void store_begin(void);
bool store_commit(void);

/* Whether more events would leave too little of the file system for others. */
bool store_is_short_of_space(void);

/* Between transactions, while it is: counting the losses would otherwise grow the WAL too. */
void store_save_space(void);

#endif
