/* Finds which of many address ranges holds an address. Add them all, sort, and then look up. */
#ifndef GTRACE_CLI_SITES_EXTENTS_H
#define GTRACE_CLI_SITES_EXTENTS_H

#include <stddef.h>
#include <stdint.h>

struct extent {
    uint64_t start;
    uint64_t end;
    uint64_t owner;
    size_t rank;    /* of two that start together, the lower is found */
    uint64_t reach; /* the greatest end of this extent and those before it */
};

/* Empty when zeroed. */
struct extents {
    struct extent *items;
    size_t count;
    size_t capacity;
};

void extents_add(struct extents *extents, struct extent extent);
void extents_sort(struct extents *extents);

/* Of those that hold the address, the one that starts last; or NULL. */
const struct extent *extents_find(const struct extents *extents, uint64_t address);

void extents_free(struct extents *extents);

#endif
