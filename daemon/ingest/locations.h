/* Call sites and global locks, stored as a module and an address for a client to put into words. */
#ifndef GTRACE_DAEMON_INGEST_LOCATIONS_H
#define GTRACE_DAEMON_INGEST_LOCATIONS_H

#include "daemon/ingest/source.h"
#include "proto/gtrace.pb-c.h"

/* Returns what is wrong with the message, or NULL. One that is known already is ignored. */
const char *locations_take_module(struct source *source, const Gtrace__Module *module);

static inline bool location_is_sound(const struct source *source, uint64_t location)
{
    return location >> LOCATION_MODULE_SHIFT <= source->module_count;
}

/* 0 for the location 0. */
int64_t locations_site_id(struct source *source, uint64_t location, bool is_data);

#endif
