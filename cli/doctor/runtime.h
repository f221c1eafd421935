/* The checks that run a program on ROCr. */
#ifndef GTRACE_CLI_DOCTOR_RUNTIME_H
#define GTRACE_CLI_DOCTOR_RUNTIME_H

#include <stdint.h>

/* `library` is ROCr's file, or NULL to search for it. The limit is for each run of the probe. */
void runtime_check(const char *library, int64_t limit_ms);

#endif
