/* Turns a process's own numbers for GPUs, kernels and queues into the database's ids. */
#ifndef GTRACE_DAEMON_INGEST_NAMES_H
#define GTRACE_DAEMON_INGEST_NAMES_H

#include "daemon/ingest/source.h"
#include "proto/gtrace.pb-c.h"

/* Each returns what is wrong with the message, or NULL. One that is known already is ignored. */
const char *names_take_gpu(struct source *source, const Gtrace__Gpu *gpu);
const char *names_take_symbol(struct source *source, const Gtrace__Symbol *symbol);

int64_t names_queue_id(struct source *source, uint32_t queue, uint32_t gpu);

#endif
