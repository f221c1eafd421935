/* Exact totals of the waits for each lock. Those under the threshold get no further. */
#ifndef GTRACE_DAEMON_INGEST_WAITS_H
#define GTRACE_DAEMON_INGEST_WAITS_H

#include "daemon/ingest/events.h"

void waits_sift(struct events *events, struct source *source);

#endif
