/* The command line of gtrace-attach, and the variables that stand for its options. */
#ifndef GTRACE_CLI_ATTACH_OPTIONS_H
#define GTRACE_CLI_ATTACH_OPTIONS_H

#include <stdbool.h>

enum option_id {
    OPTION_OUTPUT,
    OPTION_SOCKET,
    OPTION_NAME,
    OPTION_CALLS,
    OPTION_LOCKS,
    OPTION_ON_FULL,
    OPTION_HELP,
    OPTION_VERSION,
    OPTION_COUNT
};

struct options {
    const char *values[OPTION_COUNT]; /* as given, else from the option's variable, else NULL */
    bool socket_is_private;           /* it was inherited from a launcher with a private daemon */
    char **command;
};

/* Exits after --help, --version or a mistake. */
void options_parse(struct options *options, int argc, char **argv);

/* Sets the variable of each option that has one and a value. */
void options_export(const struct options *options);

#endif
