#include "shim/hsa/queues.h"

#include <stdlib.h>
#include <string.h>

#include "shim/hsa/copies.h"
#include "shim/hsa/doorbell.h"
#include "shim/hsa/intercept.h"
#include "shim/hsa/packet.h"
#include "shim/settings.h"

#define REMOVED_KEY 1
#define QUEUE_INFO_AGENT 0

typedef hsa_status_t queue_info_call(hsa_queue_t *queue, uint32_t attribute, void *value);

struct queues {
    struct queue_key keys[QUEUE_KEY_SLOTS];
    struct lock lock;
    uint32_t slots_used;
    uint32_t last_number;
    bool taken[LANE_COUNT];          /* also while its queue is closing */
    struct queue queues[LANE_COUNT]; /* each goes with the lane of its number */
};

struct queue_key *queue_keys;

static struct queues *all;

static void add_key(uint64_t key, struct queue *queue)
{
    size_t slot = map_spread(key, QUEUE_KEY_SLOTS);

    while (all->keys[slot].key > REMOVED_KEY)
        slot = (slot + 1) % QUEUE_KEY_SLOTS;
    all->keys[slot].queue = queue;
    all->keys[slot].key = key;
}

/* Keys cannot move under a reader, so one leaves a mark, unless it ends its run. */
static void remove_key(uint64_t key)
{
    size_t slot = map_spread(key, QUEUE_KEY_SLOTS);

    while (all->keys[slot].key != key)
        slot = (slot + 1) % QUEUE_KEY_SLOTS;
    all->keys[slot].key = REMOVED_KEY;
    all->keys[slot].queue = NULL;
    while (all->keys[slot].key == REMOVED_KEY && all->keys[(slot + 1) % QUEUE_KEY_SLOTS].key == 0) {
        all->keys[slot].key = 0;
        slot = (slot + QUEUE_KEY_SLOTS - 1) % QUEUE_KEY_SLOTS;
    }
}

static union record describe(const struct queue *queue)
{
    return (union record){.span = {
                              .header = {RECORD_QUEUE, SPAN_WORDS(queue_payload), 0, 0},
                              .start = queue->created,
                              .queue = {queue->number, queue->gpu->number, queue->handle->size},
                          }};
}

static void enter(hsa_queue_t *handle, const struct gpu *gpu, bool intercept)
{
    uint32_t slot = 1;

    while (slot < LANE_COUNT && all->taken[slot])
        slot++;

    struct lane *lane = slot < LANE_COUNT ? lane_get(slot) : NULL;
    struct reservation *reservations =
        lane ? calloc(2 * (size_t)handle->size, sizeof *reservations) : NULL;

    if (!reservations) {
        session_lose(LOST_EVENTS, BECAUSE_UNTRACED_QUEUE, 1);
        return;
    }

    struct queue *queue = memset(&all->queues[slot], 0, sizeof *queue);
    const amd_signal_t *doorbell = (const amd_signal_t *)handle->doorbell_signal.handle;

    all->taken[slot] = true;
    all->slots_used = slot < all->slots_used ? all->slots_used : slot + 1;
    queue->write_index = queue->published = REAL(hsa_queue_load_write_index_scacquire)(handle);
    queue->handle = handle;
    queue->lane = lane;
    queue->gpu = gpu;
    queue->number = ++all->last_number;
    queue->references = 1;
    queue->is_proxy = doorbell->kind == AMD_SIGNAL_KIND_USER;
    queue->created = session_stamp();
    queue->size = handle->size;
    queue->reservations = reservations;
    if (intercept && intercept_attach(queue)) {
        queue->is_proxy = false;
    } else {
        free(queue->staging);
        queue->staging = NULL;
    }
    if (queue->is_proxy)
        session_lose(LOST_KERNEL_TIMES, BECAUSE_QUEUE_INTERCEPTED, 1);

    union record record = describe(queue);

    lane_note(lane, &record);
    /* The GPU reads this bit once, at the first dispatch. */
    REAL(hsa_amd_profiling_set_profiler_enabled)(handle, 1);
    add_key((uintptr_t)handle, queue);
    add_key(handle->doorbell_signal.handle, queue);
}

static void adopt(hsa_queue_t *handle, hsa_agent_t agent, bool intercept)
{
    const struct gpu *gpu = agents_find(agent);

    if (!gpu || !session.runtime)
        return;

    enum thread_mode mode = set_mode(IN_TRACER);

    lock_acquire(&all->lock);

    struct queue *known = queues_find((uintptr_t)handle);

    if (known)
        known->references++;
    else
        enter(handle, gpu, intercept);
    lock_release(&all->lock);
    set_mode(mode);
}

#define DEFINE_CREATE(hook, name, intercept)                                                       \
    static hsa_status_t hook(hsa_agent_t agent, uint32_t size, hsa_queue_type32_t type,            \
                             void (*callback)(hsa_status_t, hsa_queue_t *, void *), void *data,    \
                             uint32_t scratch_bytes, uint32_t lds_bytes, hsa_queue_t **queue)      \
    {                                                                                              \
        hsa_status_t status = REAL_LIKE(hsa_queue_create, name)(agent, size, type, callback, data, \
                                                                scratch_bytes, lds_bytes, queue);  \
        if (status == HSA_STATUS_SUCCESS && queue)                                                 \
            adopt(*queue, agent, intercept);                                                       \
        return status;                                                                             \
    }

DEFINE_CREATE(create, hsa_queue_create, false)
DEFINE_CREATE(create_proxy, hsa_amd_queue_intercept_create, false)
DEFINE_CREATE(create_intercepted, hsa_amd_queue_intercept_create, true)

/* A cooperative queue is shared, yet an intercept queue would take it over. ROCr 6 makes none of
 * fewer than three packets. */
static hsa_status_t create_either(hsa_agent_t agent, uint32_t size, hsa_queue_type32_t type,
                                  void (*callback)(hsa_status_t, hsa_queue_t *, void *), void *data,
                                  uint32_t scratch_bytes, uint32_t lds_bytes, hsa_queue_t **queue)
{
    bool suits = agents_find(agent) && type != HSA_QUEUE_TYPE_COOPERATIVE && size > 3;

    return (suits ? create_intercepted : create)(agent, size, type, callback, data, scratch_bytes,
                                                 lds_bytes, queue);
}

/* Takes a queue out of the others' sight if this was its last reference. Afterwards its address
 * may be a new queue's at any moment, so all that depends on the handle goes in `record`. */
static bool release(struct queue *queue, bool entirely, union record *record)
{
    enum thread_mode mode = set_mode(IN_TRACER);

    lock_acquire(&all->lock);

    bool last = queue->handle && (entirely || --queue->references == 0);

    if (last) {
        if (!queue->staging)
            doorbell_close(queue);
        *record = describe(queue);
        remove_key((uintptr_t)queue->handle);
        remove_key(queue->handle->doorbell_signal.handle);
        queue->handle = NULL;
    }
    lock_release(&all->lock);
    set_mode(mode);
    return last;
}

static void finish(struct queue *queue, union record *record)
{
    lane_close(queue->lane);

    enum thread_mode mode = set_mode(IN_TRACER);

    record->span.end = session_stamp();
    lane_note(queue->lane, record);
    free(queue->reservations);
    free(queue->staging);
    lock_acquire(&all->lock);
    all->taken[queue - all->queues] = false;
    lock_release(&all->lock);
    set_mode(mode);
}

static hsa_status_t destroy(hsa_queue_t *handle)
{
    struct queue *queue = queues_find((uintptr_t)handle);
    union record record;
    bool last = queue && release(queue, false, &record);
    hsa_status_t status = REAL(hsa_queue_destroy)(handle);

    if (last)
        finish(queue, &record);
    return status;
}

static hsa_status_t keep_profiling(hsa_queue_t *handle, int enable)
{
    return REAL(hsa_amd_profiling_set_profiler_enabled)(handle,
                                                        enable || queues_find((uintptr_t)handle));
}

/* HIP turns profiling on for each queue as soon as it has made it, by whatever call. */
static hsa_status_t learn_from_profiling(hsa_queue_t *handle, int enable)
{
    hsa_status_t status = keep_profiling(handle, enable);
    hsa_agent_t agent = {0};

    if (status != HSA_STATUS_SUCCESS || !session.runtime || queues_find((uintptr_t)handle) ||
        copies_announcing_queue())
        return status;

    const amd_signal_t *doorbell = (const amd_signal_t *)handle->doorbell_signal.handle;

    /* A handle that only stands for a shared queue is released by a call that gtrace cannot see. */
    if (doorbell->kind != AMD_SIGNAL_KIND_USER && (void *)doorbell->queue_ptr == handle &&
        REAL_LIKE(queue_info_call, hsa_amd_queue_get_info)(handle, QUEUE_INFO_AGENT, &agent) ==
            HSA_STATUS_SUCCESS)
        adopt(handle, agent, false);
    else
        session_lose(LOST_EVENTS, BECAUSE_UNTRACED_QUEUE, 1);
    return status;
}

bool queues_open(bool is_newer)
{
    if (!all && !(all = allocate_pages(sizeof *all)))
        return false;
    queue_keys = all->keys;
    if (!packets_are_traced())
        return true;
    if (settings.intercept_queues && is_newer)
        session_lose(LOST_PACKETS, BECAUSE_INTERCEPT_REFUSED, 1);
    HOOK(hsa_queue_create, settings.intercept_queues && !is_newer ? create_either : create);
    HOOK_LIKE(hsa_queue_create, hsa_amd_queue_intercept_create, create_proxy);
    HOOK(hsa_queue_destroy, destroy);
    HOOK(hsa_amd_profiling_set_profiler_enabled, is_newer ? learn_from_profiling : keep_profiling);
    return true;
}

void queues_close(void)
{
    for (uint32_t slot = 1; slot < all->slots_used; slot++) {
        union record record;

        if (release(&all->queues[slot], true, &record))
            finish(&all->queues[slot], &record);
    }
}

enum harvest_activity queues_harvest(enum harvest_reach reach)
{
    enum harvest_activity activity = HARVEST_IDLE;

    lock_acquire(&all->lock);
    for (struct queue *queue = &all->queues[1]; queue < &all->queues[all->slots_used]; queue++) {
        if (!queue->handle)
            continue;

        enum harvest_activity own = lane_harvest(queue->lane, reach);

        if (!queue->staging && doorbell_tend(queue, own == HARVEST_IDLE) && own == HARVEST_IDLE)
            own = HARVEST_WAITING;
        activity = own > activity ? own : activity;
    }
    lock_release(&all->lock);
    return activity;
}
