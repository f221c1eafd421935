#ifndef GTRACE_DAEMON_INGEST_COMMAND_H
#define GTRACE_DAEMON_INGEST_COMMAND_H

#include <stddef.h>
#include <stdint.h>

/* Joins NUL-ended arguments as one would type them, with whatever looks like a secret masked.
 * The caller frees it. */
char *command_to_text(const uint8_t *arguments, size_t length);

/* The program's name, without its folder. The caller frees it. */
char *command_name(const uint8_t *arguments, size_t length);

#endif
