#include "cli/sites/extents.h"

#include <stdlib.h>

#include "cli/alloc.h"

void extents_add(struct extents *extents, struct extent extent)
{
    if (extents->count == extents->capacity) {
        extents->capacity = 2 * extents->capacity + 16;
        extents->items =
            alloc_check(reallocarray(extents->items, extents->capacity, sizeof extent));
    }
    extents->items[extents->count++] = extent;
}

static int compare(const void *left, const void *right)
{
    const struct extent *a = left;
    const struct extent *b = right;

    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    /* The search goes backwards. */
    return (a->rank < b->rank) - (a->rank > b->rank);
}

void extents_sort(struct extents *extents)
{
    uint64_t reach = 0;

    if (extents->count > 0)
        qsort(extents->items, extents->count, sizeof *extents->items, compare);
    for (size_t i = 0; i < extents->count; i++) {
        if (extents->items[i].end > reach)
            reach = extents->items[i].end;
        extents->items[i].reach = reach;
    }
}

const struct extent *extents_find(const struct extents *extents, uint64_t address)
{
    size_t low = 0;
    size_t high = extents->count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (extents->items[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    while (low-- > 0 && extents->items[low].reach > address) {
        if (extents->items[low].end > address)
            return &extents->items[low];
    }
    return NULL;
}

void extents_free(struct extents *extents)
{
    free(extents->items);
}
