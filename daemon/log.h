/* Messages go to the journal under systemd, and otherwise to stderr. */
#ifndef GTRACE_DAEMON_LOG_H
#define GTRACE_DAEMON_LOG_H

#include <stddef.h>
#include <syslog.h>

void log_open(void);

/* `priority` is LOG_ERR, LOG_WARNING or LOG_INFO. */
__attribute__((format(printf, 2, 3))) void log_message(int priority, const char *format, ...);

/* Ends the daemon if an allocation failed. Nothing is lost by that: a successor resumes. */
__attribute__((returns_nonnull)) void *or_die(void *allocated);

/* Grows an array to at least `needed` elements, zeroing the new ones. */
__attribute__((returns_nonnull)) void *grow_array(void *array, size_t *capacity, size_t needed,
                                                  size_t element_size);

#endif
