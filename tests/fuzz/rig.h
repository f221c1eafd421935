/*
 * The daemon, run inside the test on a scratch database, and a client's end of its socket.
 *
 * No client may make the database fail, since that would stop the recording of all the others.
 * So the rig aborts if the daemon logs an error. Link with -Wl,--wrap=log_message.
 */
#ifndef GTRACE_TESTS_FUZZ_RIG_H
#define GTRACE_TESTS_FUZZ_RIG_H

#include <stddef.h>
#include <stdint.h>

#define RIG_NO_ARENA (-1)

/* Starts the daemon if need be, empties its database, and connects. */
void rig_connect(void);

/* Sends bytes, and an arena with the first of them, and lets the daemon read them. */
void rig_send(const uint8_t *bytes, size_t size, int arena_fd);

/* Hangs up, and lets the daemon salvage and commit. No arena may still be mapped. */
void rig_hang_up(void);

/* How many warnings the daemon has logged since rig_connect. */
unsigned rig_warnings(void);

/* Reads every column of every view, so that a value that SQL chokes on is found. */
void rig_read_views(void);

#endif
