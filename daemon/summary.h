/* What a launcher is told of its run. */
#ifndef GTRACE_DAEMON_SUMMARY_H
#define GTRACE_DAEMON_SUMMARY_H

#include "proto/gtrace.pb-c.h"

Gtrace__Summary *summary_make(int64_t run_id);
void summary_free(Gtrace__Summary *summary);

#endif
