/* Stores what is left in the frozen arena of a process that has ended, a step at a time. */
#ifndef GTRACE_DAEMON_SALVAGE_H
#define GTRACE_DAEMON_SALVAGE_H

#include "daemon/stream.h"
#include "proto/reader.h"

/* Set `reader`, and zero the rest. */
struct salvage {
    struct reader reader;
    bool has_names;
    uint32_t stream;
    struct cursor cursor;
    bool corrupt;
};

/* Does a few milliseconds' work. Returns true after the last step, which must be committed
 * together with the mark that the process is salvaged: it has no cursor to stop a repeat. */
bool salvage_step(struct salvage *salvage, struct streams *streams, struct source *source);

#endif
