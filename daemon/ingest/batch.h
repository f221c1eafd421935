/* Stores a batch's events. */
#ifndef GTRACE_DAEMON_INGEST_BATCH_H
#define GTRACE_DAEMON_INGEST_BATCH_H

#include "daemon/ingest/source.h"
#include "proto/gtrace.pb-c.h"

/* Returns the number of records, or -1, having stored none, if the batch is unsound. With
 * `discard`, events are counted as lost to a full disk instead. */
int batch_store(struct source *source, const Gtrace__Batch *batch, bool discard);

#endif
