/* The doctor's report: lines of text as they are found, or one JSON object at the end. */
#ifndef GTRACE_CLI_DOCTOR_FINDINGS_H
#define GTRACE_CLI_DOCTOR_FINDINGS_H

#include <stdbool.h>

enum status { STATUS_INFO, STATUS_OK, STATUS_SKIP, STATUS_WARN, STATUS_FAIL, STATUS_COUNT };

void findings_begin(bool as_json);

void findings_add(enum status status, const char *check, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Prints the verdict, and returns whether nothing failed. */
bool findings_end(void);

#endif
