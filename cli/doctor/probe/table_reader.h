/* ROCr shows its function tables only to a tool. This one just describes them. */
#ifndef GTRACE_CLI_DOCTOR_PROBE_TABLE_READER_H
#define GTRACE_CLI_DOCTOR_PROBE_TABLE_READER_H

#include "cli/doctor/probe/results.h"

#define TABLE_READER_SONAME "table-reader.so"

struct root_table;

#pragma GCC visibility push(default)

extern struct probe_tables table_reader_tables;

bool OnLoad(const struct root_table *root, uint64_t version, uint64_t failure_count,
            const char *const *failures);

#pragma GCC visibility pop

#endif
