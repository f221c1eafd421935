#include "shim/hsa/lane.h"

#include "shim/chunks.h"
#include "shim/hsa/signals.h"
#include "shim/span.h"

#define REFILL_COUNT 64
#define SPARE_LIMIT 1024
#define FRONT_LENGTH 32 /* more packets than a queue is likely to run at once */
#define CONVERSION_GROUP 256

struct lanes {
    struct lane lanes[LANE_COUNT];
    struct lock pool_lock;
    struct operation_list pool;
    struct operation operations[ARENA_FLIGHTS]; /* each is tied to the flight of its number */
};

static struct lanes *all;

bool lanes_open(void)
{
    if (!all)
        all = allocate_pages(sizeof *all);
    return all && lane_get(0);
}

void lanes_close(void)
{
    for (uint32_t i = 0; i < session.arena->flights_used; i++)
        all->operations[i].own_signal = NULL;
}

struct lane *lane_get(uint32_t number)
{
    struct lane *lane = &all->lanes[number];

    if (!lane->writer && (lane->writer = writer_create()))
        lane->stream = writer_number(lane->writer);
    return lane->writer ? lane : NULL;
}

struct lane *lane_of_copies(void)
{
    return &all->lanes[0];
}

uint32_t lane_number(const struct lane *lane)
{
    return (uint32_t)(lane - all->lanes);
}

static void refill(struct lane *lane)
{
    lock_acquire(&all->pool_lock);
    while (lane->spare.count < REFILL_COUNT && all->pool.first)
        operation_list_append(&lane->spare, operation_list_pop(&all->pool));
    while (lane->spare.count < REFILL_COUNT && session.arena->flights_used < ARENA_FLIGHTS) {
        uint32_t number = session.arena->flights_used++;

        all->operations[number].flight = &session.arena->flights[number];
        operation_list_append(&lane->spare, &all->operations[number]);
    }
    lock_release(&all->pool_lock);
}

static _Atomic uint64_t *submitted(const struct lane *lane, uint32_t kind)
{
    return &session.arena->streams[lane->stream].submitted[kind - RECORD_KERNEL];
}

struct operation *lane_take(struct lane *lane, enum record_kind kind)
{
    if (unlikely(!lane->spare.first))
        refill(lane);
    if (unlikely(!lane->spare.first)) {
        count_one(submitted(lane, kind));
        session_lose(loss_subject_of(kind), BECAUSE_TOO_MANY_IN_FLIGHT, 1);
        return NULL;
    }

    struct operation *operation = operation_list_pop(&lane->spare);
    struct operation *coming = lane->spare.first;

    /* The harvester had these last, on another core. */
    if (coming) {
        const struct arena_flight *flight = &session.arena->flights[coming - all->operations];

        __builtin_prefetch(coming, 1);
        __builtin_prefetch(flight, 1);
        __builtin_prefetch((const char *)flight + 64, 1);
    }
    operation->flight->record.start = operation->flight->record.end = 0;
    atomic_store_explicit(&operation->phase, PHASE_OWN_SIGNAL, memory_order_relaxed);
    return operation;
}

void lane_skip(struct lane *lane, enum record_kind kind)
{
    count_one(&session.arena->streams[lane->stream].skipped[kind - RECORD_KERNEL]);
}

void lane_launch(struct lane *lane, struct operation *operation)
{
    struct arena_flight *flight = operation->flight;
    _Atomic uint64_t *count = submitted(lane, flight->record.header.kind);
    uint64_t ordinal = atomic_load_explicit(count, memory_order_relaxed) + 1;

    flight->stream = lane->stream;
    flight->ordinal = (uint32_t)ordinal;
    atomic_store_explicit(&flight->retired_at, FLIGHT_UNRETIRED, memory_order_release);
    atomic_store_explicit(count, ordinal, memory_order_release);
    operation_list_append(&lane->incoming, operation);
}

void lane_withdraw(struct lane *lane, struct operation *operation)
{
    lock_acquire(&lane->submission);
    --*submitted(lane, operation->flight->record.header.kind);
    operation->flight->retired_at = 0;
    operation->phase = PHASE_WITHDRAWN;
    lock_release(&lane->submission);
}

/* Converting takes a lock in ROCr, so only the extremes are, and the rest interpolated. */
static void settle_own(struct operation *const *finished, size_t count)
{
    uint64_t low = UINT64_MAX;
    uint64_t high = 0;

    for (size_t i = 0; i < count; i++) {
        const amd_signal_t *signal = finished[i]->own_signal;

        if (signal->start_ts != 0 && signal->end_ts >= signal->start_ts) {
            low = signal->start_ts < low ? signal->start_ts : low;
            high = signal->end_ts > high ? signal->end_ts : high;
        }
    }

    /* The later one first: it may make ROCr measure its clocks anew. */
    uint64_t high_ns = high ? gpu_ticks_to_ns(finished[0]->gpu, high) : 0;
    uint64_t low_ns = high ? gpu_ticks_to_ns(finished[0]->gpu, low) : 0;
    double rate =
        high > low && high_ns > low_ns ? (double)(high_ns - low_ns) / (double)(high - low) : 0;

    for (size_t i = 0; i < count; i++) {
        amd_signal_t *signal = finished[i]->own_signal;

        if (signal->start_ts != 0 && signal->end_ts >= signal->start_ts && low_ns != 0)
            operation_settle_timed(
                finished[i], low_ns + (uint64_t)((double)(signal->start_ts - low) * rate + 0.5),
                low_ns + (uint64_t)((double)(signal->end_ts - low) * rate + 0.5));
        else
            operation_settle_untimed(finished[i], BECAUSE_NO_TIMESTAMPS);
        signal->start_ts = signal->end_ts = 0;
        signal->value = 1;
    }
}

/* Settles what has finished. Returns how many of the flying operations it looked at. */
static uint32_t settle(struct lane *lane, enum harvest_reach reach)
{
    struct operation *finished[CONVERSION_GROUP];
    size_t finished_count = 0;
    uint32_t unfinished_run = 0;
    uint32_t seen = 0;

    for (struct operation *operation = lane->flying.first;
         operation && (reach != HARVEST_FRONT || unfinished_run < FRONT_LENGTH);
         operation = operation->next, seen++) {
        enum operation_phase phase = atomic_load_explicit(&operation->phase, memory_order_acquire);
        bool unfinished = false;

        if (phase == PHASE_BORROWED) {
            unfinished = !signals_poll(operation, reach == HARVEST_LAST);
        } else if (phase == PHASE_OWN_SIGNAL && signal_value(operation->own_signal) < 1) {
            finished[finished_count++] = operation;
        } else if (phase == PHASE_OWN_SIGNAL && reach == HARVEST_LAST) {
            /* The GPU may yet write to the signal, so it is not used again. */
            operation->own_signal = NULL;
            operation_settle(operation, OPERATION_UNFINISHED);
        } else {
            unfinished = phase == PHASE_OWN_SIGNAL;
        }
        unfinished_run = unfinished ? unfinished_run + 1 : 0;
        if (finished_count == CONVERSION_GROUP) {
            settle_own(finished, finished_count);
            finished_count = 0;
        }
    }
    if (finished_count)
        settle_own(finished, finished_count);
    return seen;
}

/* Moves a settled operation's record to the stream. False if it has to wait for room. */
static bool retire(struct writer *writer, struct arena_flight *flight, bool may_wait)
{
    struct record_header header = flight->record.header;

    if (writer->room >= header.words || writer_extend(writer)) {
        writer_put(writer, (const uint64_t *)&flight->record, header.words);
        atomic_store_explicit(&flight->retired_at, writer->position, memory_order_relaxed);
        return true;
    }
    if (may_wait && chunks_are_worth_waiting_for())
        return false;
    flight->retired_at = 0;
    session_lose(loss_subject_of(header.kind), BECAUSE_ARENA_FULL, 1);
    return true;
}

static struct operation_list retire_settled(struct lane *lane, uint32_t count, bool may_wait)
{
    struct operation_list retired = {0};
    struct operation_list remaining = {0};
    bool backlogged = false;

    for (; count > 0 && !backlogged; count--) {
        struct operation *operation = operation_list_pop(&lane->flying);
        enum operation_phase phase = atomic_load_explicit(&operation->phase, memory_order_acquire);

        backlogged = phase == PHASE_SETTLED && !retire(lane->writer, operation->flight, may_wait);
        operation_list_append(phase >= PHASE_SETTLED && !backlogged ? &retired : &remaining,
                              operation);
    }
    operation_list_join(&remaining, &lane->flying);
    lane->flying = remaining;
    if (retired.first)
        writer_publish(lane->writer);
    if (lane->backlogged != backlogged)
        lane->backlogged = backlogged;
    return retired;
}

/* A lane keeps some spares; the surplus of a burst, or of a closed lane, is for any. */
static void recycle(struct lane *lane, struct operation_list *retired, bool closing)
{
    lock_acquire(&lane->submission);
    if (closing)
        operation_list_join(retired, &lane->spare);
    else if (lane->spare.count + retired->count <= SPARE_LIMIT)
        operation_list_join(&lane->spare, retired);
    lock_release(&lane->submission);
    if (retired->first) {
        lock_acquire(&all->pool_lock);
        operation_list_join(retired, &all->pool);
        all->pool = *retired;
        lock_release(&all->pool_lock);
    }
}

enum harvest_activity lane_harvest(struct lane *lane, enum harvest_reach reach)
{
    lock_acquire(&lane->harvest);
    lock_acquire(&lane->submission);

    bool active = lane->incoming.first != NULL;

    operation_list_join(&lane->flying, &lane->incoming);
    lock_release(&lane->submission);

    struct operation_list retired =
        retire_settled(lane, settle(lane, reach), reach != HARVEST_LAST);
    bool waiting = lane->flying.first != NULL;

    active |= retired.first != NULL;
    if (retired.first || reach == HARVEST_LAST)
        recycle(lane, &retired, reach == HARVEST_LAST);
    lock_release(&lane->harvest);
    if (active)
        return HARVEST_ACTIVE;
    return waiting ? HARVEST_WAITING : HARVEST_IDLE;
}

void lane_note(struct lane *lane, const union record *record)
{
    lock_acquire(&lane->harvest);
    writer_append(lane->writer, record);
    lock_release(&lane->harvest);
}

void lane_close(struct lane *lane)
{
    struct patience patience = {0};
    struct shield shield = shield_raise();
    enum thread_mode mode = set_mode(IN_TRACER);

    do
        lane_harvest(lane, HARVEST_ALL);
    while (lane->backlogged && chunks_wait(&patience));
    lane_harvest(lane, HARVEST_LAST);
    set_mode(mode);
    shield_lower(shield);
}
