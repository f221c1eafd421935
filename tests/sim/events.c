#include "tests/sim/events.h"

#include <errno.h>
#include <stdbool.h>
#include <string.h>
#include <sys/queue.h>

#include "tests/sim/clock.h"
#include "tests/sim/lock.h"

/* A signal event's id is also its mailbox slot. The other kinds take the ids above those. */
#define FIRST_SIGNAL_ID 1
#define FIRST_OTHER_ID KFD_SIGNAL_EVENT_LIMIT
#define ID_LIMIT (FIRST_OTHER_ID + 1024)

#define WAIT_FOREVER_MS UINT32_MAX

struct event {
    bool exists;
    bool auto_reset;
    bool is_set;
};

/* A thread inside events_wait. */
struct waiter {
    LIST_ENTRY(waiter) link;
    const struct kfd_event_data *awaited;
    uint32_t awaited_count;
    atomic_uint woken;
};

static struct {
    struct lock lock; /* guards the rest; may be taken with the engine locked */
    LIST_HEAD(, waiter) waiters;
    struct event by_id[ID_LIMIT];
} events;

static struct event *find_event(uint32_t id)
{
    return id < ID_LIMIT && events.by_id[id].exists ? &events.by_id[id] : NULL;
}

/* Returns whether anyone was waiting. */
static bool wake_waiters(uint32_t id)
{
    struct waiter *waiter;
    bool found = false;

    LIST_FOREACH (waiter, &events.waiters, link) {
        for (uint32_t i = 0; i < waiter->awaited_count && !waiter->woken; i++) {
            if (waiter->awaited[i].event_id == id) {
                waiter->woken = true;
                futex_wake_all(&waiter->woken);
                found = true;
            }
        }
    }
    return found;
}

int events_create(struct kfd_ioctl_create_event_args *args)
{
    bool is_signal =
        args->event_type == KFD_IOC_EVENT_SIGNAL || args->event_type == KFD_IOC_EVENT_DEBUG_EVENT;
    uint32_t id = is_signal ? FIRST_SIGNAL_ID : FIRST_OTHER_ID;
    uint32_t limit = is_signal ? FIRST_OTHER_ID : ID_LIMIT;

    lock_acquire(&events.lock);
    while (id < limit && events.by_id[id].exists)
        id++;
    if (id < limit)
        events.by_id[id] = (struct event){.exists = true, .auto_reset = args->auto_reset};
    lock_release(&events.lock);
    if (id == limit)
        return -ENOSPC;

    args->event_id = id;
    args->event_trigger_data = id;
    args->event_slot_index = id;
    /* The runtime has its own mailbox page, but uses it only if this is not zero. */
    args->event_page_offset = is_signal;
    return 0;
}

enum change { DESTROY, SET, RESET };

static int change_event(uint32_t id, enum change change)
{
    lock_acquire(&events.lock);
    struct event *event = find_event(id);
    if (event) {
        bool consumed = change != RESET && wake_waiters(id) && event->auto_reset;

        event->is_set = change == SET && !consumed;
        event->exists = change != DESTROY;
    }
    lock_release(&events.lock);
    return event ? 0 : -EINVAL;
}

int events_destroy(uint32_t id)
{
    return change_event(id, DESTROY);
}

int events_set(uint32_t id)
{
    return change_event(id, SET);
}

int events_reset(uint32_t id)
{
    return change_event(id, RESET);
}

/* Wakes the waiter in advance if one of its events was set while nobody waited. */
static int consume_pending(struct waiter *waiter)
{
    for (uint32_t i = 0; i < waiter->awaited_count; i++) {
        struct event *event = find_event(waiter->awaited[i].event_id);

        if (!event)
            return -EINVAL;
        if (event->is_set) {
            event->is_set = !event->auto_reset;
            waiter->woken = true;
        }
    }
    return 0;
}

static void sleep_until_woken(struct waiter *waiter, uint32_t timeout_ms)
{
    uint64_t now = clock_now();
    uint64_t deadline = now + timeout_ms * NS_PER_MS;

    LIST_INSERT_HEAD(&events.waiters, waiter, link);
    lock_release(&events.lock);
    for (; !waiter->woken && now < deadline; now = clock_now())
        futex_wait(&waiter->woken, false,
                   timeout_ms == WAIT_FOREVER_MS ? CLOCK_NEVER : deadline - now);
    lock_acquire(&events.lock);
    LIST_REMOVE(waiter, link);
}

int events_wait(struct kfd_ioctl_wait_events_args *args)
{
    struct waiter waiter = {.awaited = (void *)args->events_ptr, .awaited_count = args->num_events};

    /* ROCr only ever waits for any one of several events. */
    if (args->wait_for_all && args->num_events > 1)
        return -EINVAL;

    lock_acquire(&events.lock);
    int result = consume_pending(&waiter);
    if (result == 0 && !waiter.woken)
        sleep_until_woken(&waiter, args->timeout);
    lock_release(&events.lock);
    args->wait_result = waiter.woken ? KFD_IOC_WAIT_RESULT_COMPLETE : KFD_IOC_WAIT_RESULT_TIMEOUT;
    return result;
}

void events_forget(void)
{
    memset(&events, 0, sizeof(events));
}
