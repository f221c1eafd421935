/* Messages to the user. */
#ifndef GTRACE_CLI_REPORT_H
#define GTRACE_CLI_REPORT_H

/* Prints one line on stderr after the program's name. Whatever a terminal would not show as text
 * (control characters, bidirectional overrides, malformed UTF-8) is written as \xNN. */
void report(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
