/* Builds a code object in memory, so that no compiler is needed. Its one kernel ends at its first
 * instruction, and touches no memory. */
#ifndef GTRACE_CLI_DOCTOR_PROBE_CODE_OBJECT_H
#define GTRACE_CLI_DOCTOR_PROBE_CODE_OBJECT_H

#include <stddef.h>

#define CODE_OBJECT_KERNEL "gtrace_probe"

/* `arch` is like "gfx90a". Returns NULL if it is unknown; the result lasts until the next call. */
const void *code_object_build(const char *arch, size_t *size);

#endif
