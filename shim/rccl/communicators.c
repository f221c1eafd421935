#include "shim/rccl/communicators.h"

#include <stdalign.h>
#include <stdlib.h>

#include "proto/clock.h"
#include "shim/base.h"
#include "shim/library.h"
#include "shim/map.h"

#define UNKNOWN_RANK (-1)

struct communicator {
    uint64_t id;
    int32_t rank;
    uint64_t splits;
    struct map sequences; /* by traffic and peer */
};

static struct {
    alignas(4096) struct lock lock;
    struct map by_handle; /* a destroyed one stays until its handle is used again */
} all;

static uint64_t mix(uint64_t id, uint64_t word)
{
    id = (id ^ word) * 0x9e3779b97f4a7c15;
    return (id ^ id >> 29) * 0xbf58476d1ce4e5b9 + 1;
}

static struct shield enter(void)
{
    struct shield shield = shield_raise();

    lock_acquire(&all.lock);
    return shield;
}

static void leave(struct shield shield)
{
    lock_release(&all.lock);
    shield_lower(shield);
}

/* NULL if memory has run out. */
static struct communicator *find(uint64_t handle)
{
    if (all.by_handle.count == 0)
        wipe_on_fork(&all, sizeof all);

    struct map_entry *entry = handle ? map_add(&all.by_handle, handle) : NULL;

    if (entry && entry->value == 0)
        entry->value = (uintptr_t)calloc(1, sizeof(struct communicator));
    return entry ? (struct communicator *)entry->value : NULL;
}

static uint64_t add(uint64_t handle, uint64_t id, int32_t rank)
{
    struct shield shield = enter();
    struct communicator *communicator = find(handle);

    if (communicator) {
        map_clear(&communicator->sequences);
        *communicator = (struct communicator){.id = id, .rank = rank};
    }
    leave(shield);
    return communicator ? id : 0;
}

uint64_t communicator_add(uint64_t handle, const struct unique_id *id, int32_t rank)
{
    uint64_t hash = 0;

    for (size_t i = 0; i < LENGTH_OF(id->words); i++)
        hash = mix(hash, id->words[i]);
    return add(handle, hash, rank);
}

uint64_t communicator_add_local(const uint64_t *handles, int32_t count)
{
    uint64_t id = mix(clock_ns(CLOCK_REALTIME), (uintptr_t)handles);

    for (int32_t rank = 0; rank < count; rank++)
        add(handles[rank], id, rank);
    return id;
}

uint64_t communicator_split(uint64_t parent, int32_t color, uint64_t handle)
{
    struct shield shield = enter();
    struct communicator *old = find(parent);
    uint64_t id = old && old->id ? mix(mix(old->id, ++old->splits), (uint32_t)color) : 0;

    leave(shield);
    return add(handle, id, UNKNOWN_RANK);
}

/* Only at its first use is a communicator sure to be ready for the question. */
static int32_t ask_rank(uint64_t handle)
{
    int32_t (*ask)(uint64_t, int32_t *) = library_find("ncclCommUserRank", NULL);
    int32_t rank;

    return ask && ask(handle, &rank) == 0 ? rank : UNKNOWN_RANK;
}

void communicator_use(uint64_t *words, uint64_t handle, enum traffic traffic, int32_t peer)
{
    struct shield shield = enter();
    struct communicator *communicator = find(handle);
    struct map_entry *sequence =
        communicator ? map_add(&communicator->sequences, (traffic + 1ULL) << 32 | (uint32_t)peer)
                     : NULL;
    bool known = sequence && communicator->id != 0;

    words[0] = handle;
    words[1] = known ? communicator->id : 0;
    words[3] = sequence ? ++sequence->value : 0;
    leave(shield);
    if (known && communicator->rank == UNKNOWN_RANK && words[3] == 1)
        communicator->rank = ask_rank(handle);
    words[2] = (uint64_t)(int64_t)(known ? communicator->rank : UNKNOWN_RANK);
}
