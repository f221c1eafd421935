#include "shim/hsa/copies.h"

#include "shim/hsa/memory.h"
#include "shim/hsa/origin.h"
#include "shim/hsa/signals.h"
#include "shim/hsa/transfers.h"
#include "shim/settings.h"

/* Prototypes that are missing from some versions' C headers. */
typedef void queue_notifier(const hsa_queue_t *queue, hsa_agent_t agent, void *data);
typedef hsa_status_t register_notifier_call(queue_notifier *notifier, void *data);
typedef hsa_status_t copy_on_engine_call(void *to, hsa_agent_t to_agent, const void *from,
                                         hsa_agent_t from_agent, size_t bytes,
                                         uint32_t dependency_count,
                                         const hsa_signal_t *dependencies, hsa_signal_t completion,
                                         uint32_t engine, bool force);

static struct {
    bool notified;            /* of ROCr's own queues; only one tool can be */
    queue_notifier *notifier; /* of whoever asked after us */
    void *notifier_data;
    _Atomic uint32_t announcer; /* a tid */
} copies;

struct route {
    const struct gpu *engine; /* whose clock times it; NULL for the CPU */
    const struct gpu *from;   /* NULL for the host's memory */
    const struct gpu *to;
};

struct request {
    struct route route;
    uint64_t bytes;
    uint32_t dependency_count;
    const hsa_signal_t *dependencies;
    hsa_signal_t completion;
};

/* Callers name a GPU at both ends to choose an engine, whoever owns the memory. */
static struct route locate(const void *to, const void *from, const struct gpu *engine)
{
    enum thread_mode mode = set_mode(IN_TRACER);
    struct route route = {engine, memory_owner(from), memory_owner(to)};

    set_mode(mode);
    return route;
}

static struct route find_route(const void *to, hsa_agent_t to_agent, const void *from,
                               hsa_agent_t from_agent)
{
    const struct gpu *source = agents_find(from_agent);
    const struct gpu *target = agents_find(to_agent);

    if (source && target)
        return locate(to, from, source);
    return (struct route){source ? source : target, source, target};
}

static void describe(struct operation_record *record, const struct request *request,
                     struct origin origin)
{
    struct route route = request->route;
    const struct gpu *gpu = route.from ? route.from : route.to ? route.to : route.engine;

    record->header = (struct record_header){RECORD_COPY, OPERATION_WORDS(copy_payload),
                                            OPERATION_UNFINISHED, origin.tid};
    record->submit = session_stamp();
    record->call = origin.call;
    record->copy = (struct copy_payload){
        .place = {.signal = request->completion.handle,
                  .gpu = gpu ? gpu->number : NO_GPU,
                  .range = origin.range,
                  .sort = TRANSFER_COPY},
        .bytes = request->bytes,
    };
    transfer_direct(&record->place, route.from, route.to);
    for (size_t i = 0;
         request->dependencies && i < request->dependency_count && i < MAX_DEPENDENCIES; i++)
        record->copy.dependencies[i] = request->dependencies[i].handle;
    if (request->dependency_count > MAX_DEPENDENCIES)
        session_lose(LOST_DEPENDENCIES, BECAUSE_TOO_MANY_DEPENDENCIES,
                     request->dependency_count - MAX_DEPENDENCIES);
}

/* Comes before the real call: once that returns, the signal may have fired and been destroyed. */
static struct operation *begin(struct request request)
{
    struct lane *lane = lane_of_copies();
    struct operation *operation = NULL;

    /* An empty copy succeeds and leaves the signal alone. */
    if (!session.runtime || request.bytes == 0 || request.completion.handle == 0 ||
        self.mode != IN_PROGRAM)
        return NULL;
    if (unlikely(lane->backlogged))
        span_stall_while(&lane->backlogged);

    struct origin origin = origin_of_caller();

    set_mode(IN_TRACER);
    /* The switch reaches only those of ROCr's queues that exist already. */
    if (!copies.notified)
        REAL(hsa_amd_profiling_async_copy_enable)(true);
    lock_acquire(&lane->submission);
    if (settings_trace(FAMILY_COPIES) && gate_admits(origin.paused))
        operation = lane_take(lane, RECORD_COPY);
    else if (settings_trace(FAMILY_COPIES))
        lane_skip(lane, RECORD_COPY);
    if (operation) {
        describe(&operation->flight->record, &request, origin);
        operation->gpu = request.route.engine;
        lane_launch(lane, operation);
        signals_borrow(operation, lane);
    } else {
        signals_disown(request.completion.handle);
    }
    lock_release(&lane->submission);
    set_mode(IN_PROGRAM);
    drain_nudge();
    return operation;
}

static hsa_status_t end(struct operation *operation, hsa_signal_t completion, hsa_status_t status)
{
    if (operation && status != HSA_STATUS_SUCCESS) {
        set_mode(IN_TRACER);
        if (signals_return(operation, completion.handle))
            lane_withdraw(lane_of_copies(), operation);
        set_mode(IN_PROGRAM);
    }
    return status;
}

static hsa_status_t copy(void *to, hsa_agent_t to_agent, const void *from, hsa_agent_t from_agent,
                         size_t bytes, uint32_t dependency_count, const hsa_signal_t *dependencies,
                         hsa_signal_t completion)
{
    struct operation *operation =
        begin((struct request){find_route(to, to_agent, from, from_agent), bytes, dependency_count,
                               dependencies, completion});

    return end(operation, completion,
               REAL(hsa_amd_memory_async_copy)(to, to_agent, from, from_agent, bytes,
                                               dependency_count, dependencies, completion));
}

static hsa_status_t copy_on_engine(void *to, hsa_agent_t to_agent, const void *from,
                                   hsa_agent_t from_agent, size_t bytes, uint32_t dependency_count,
                                   const hsa_signal_t *dependencies, hsa_signal_t completion,
                                   uint32_t engine, bool force)
{
    struct operation *operation =
        begin((struct request){find_route(to, to_agent, from, from_agent), bytes, dependency_count,
                               dependencies, completion});

    return end(operation, completion,
               REAL_LIKE(copy_on_engine_call, hsa_amd_memory_async_copy_on_engine)(
                   to, to_agent, from, from_agent, bytes, dependency_count, dependencies,
                   completion, engine, force));
}

static hsa_status_t copy_rectangle(const hsa_pitched_ptr_t *to, const hsa_dim3_t *to_offset,
                                   const hsa_pitched_ptr_t *from, const hsa_dim3_t *from_offset,
                                   const hsa_dim3_t *range, hsa_agent_t agent,
                                   hsa_amd_copy_direction_t direction, uint32_t dependency_count,
                                   const hsa_signal_t *dependencies, hsa_signal_t completion)
{
    struct operation *operation = NULL;

    if (to && from && range)
        operation = begin((struct request){locate(to->base, from->base, agents_find(agent)),
                                           (uint64_t)range->x * range->y * range->z,
                                           dependency_count, dependencies, completion});
    return end(operation, completion,
               REAL(hsa_amd_memory_async_copy_rect)(to, to_offset, from, from_offset, range, agent,
                                                    direction, dependency_count, dependencies,
                                                    completion));
}

static hsa_status_t keep_profiling(bool enable)
{
    (void)enable;
    return REAL(hsa_amd_profiling_async_copy_enable)(true);
}

/* A queue's profiling bit counts only if it is set before the first dispatch. */
static void profile_own_queue(const hsa_queue_t *queue, hsa_agent_t agent, void *unused)
{
    (void)unused;
    REAL(hsa_amd_profiling_set_profiler_enabled)((hsa_queue_t *)queue, 1);
    if (copies.notifier) {
        copies.announcer = span_tid();
        copies.notifier(queue, agent, copies.notifier_data);
        copies.announcer = 0;
    }
}

bool copies_announcing_queue(void)
{
    return copies.announcer == span_tid();
}

/* ROCr has room for one notifier. gtrace has taken it, and so offers that room itself. */
static hsa_status_t register_notifier(queue_notifier *notifier, void *data)
{
    if (copies.notifier)
        return HSA_STATUS_ERROR;
    copies.notifier_data = data;
    copies.notifier = notifier;
    return HSA_STATUS_SUCCESS;
}

void copies_open(void)
{
    copies.notifier = NULL;
    copies.notified = REAL_LIKE(register_notifier_call, hsa_amd_runtime_queue_create_register)(
                          profile_own_queue, NULL) == HSA_STATUS_SUCCESS;
    if (copies.notified)
        HOOK_LIKE(register_notifier_call, hsa_amd_runtime_queue_create_register, register_notifier);
    REAL(hsa_amd_profiling_async_copy_enable)(true);
    HOOK(hsa_amd_profiling_async_copy_enable, keep_profiling);
    HOOK(hsa_amd_memory_async_copy, copy);
    HOOK(hsa_amd_memory_async_copy_rect, copy_rectangle);
    HOOK_LIKE(copy_on_engine_call, hsa_amd_memory_async_copy_on_engine, copy_on_engine);
}
