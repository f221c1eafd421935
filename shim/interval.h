/* Ranges, allocations and code objects: recorded when they start, and again when they end. */
#ifndef GTRACE_SHIM_INTERVAL_H
#define GTRACE_SHIM_INTERVAL_H

#include "shim/map.h"
#include "shim/writer.h"

/* Gives the record, whose payload is filled in, its header, start and serial number. */
void interval_stamp(struct writer *writer, union record *record, enum record_kind kind,
                    uint16_t code, uint32_t words);

/* Records the end of one that was recorded at its start. */
void interval_end(union record *record, uint64_t stamp);

/* An open interval, found again by a key. Several may have the same key; the newest is first. */
struct interval {
    struct interval *older;
    struct interval *before, *after; /* among all of the table's, in the order of entering it */
    union record record;
};

/* Zeroed, it is empty; so a table in wiped pages is empty in a forked child. */
struct interval_table {
    struct lock lock;
    struct map by_key;
    struct interval *last;
};

/* Records the start of a stamped interval, and keeps a copy under a key other than 0. */
void intervals_begin(struct interval_table *table, uint64_t key, struct writer *writer,
                     const union record *record);

/* Takes the newest with this key out of the table, for the caller to free. NULL if none. */
struct interval *intervals_take(struct interval_table *table, uint64_t key);

/* Copies the newest with this key, if there is one. */
bool intervals_peek(struct interval_table *table, uint64_t key, union record *record);

/* Takes it over again. */
void intervals_put_back(struct interval_table *table, uint64_t key, struct interval *interval);

/* Empties the table. They are recorded as ending now, or else left open. */
void intervals_clear(struct interval_table *table, bool end);

#endif
