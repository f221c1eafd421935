/* Checks the values of options, and says what is wrong with them. */
#ifndef GTRACE_CLI_CHECKS_H
#define GTRACE_CLI_CHECKS_H

enum value_kind {
    VALUE_SWITCH,
    VALUE_TEXT,
    VALUE_LABEL,
    VALUE_CHOICE,
    VALUE_FAMILIES,
    VALUE_GLOBS,
    VALUE_DURATION,
    VALUE_PERIOD, /* a duration that is not zero */
    VALUE_COUNT,
    VALUE_BUFFER_SIZE,
    VALUE_PID,
};

/* `argument` is the option's, as in its help. Returns NULL for a right value, which loses its
 * needless blanks. Otherwise returns an allocated ending for the sentence "OPTION takes ...". */
char *check_value(enum value_kind kind, const char *argument, char *value);

#endif
