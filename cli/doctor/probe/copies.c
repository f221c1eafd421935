#include "cli/doctor/probe/exercises.h"

#include <stdio.h>

#include "cli/doctor/probe/operations.h"

/* Long enough to show an error in a clock's rate. */
#define COPY_BYTES ((size_t)4 << 20)

struct place {
    hsa_agent_t agent;
    uint8_t *bytes;
};

static hsa_status_t take_usable_pool(hsa_amd_memory_pool_t pool, void *found)
{
    hsa_amd_segment_t segment;
    bool can_allocate;

    if (!TRY(hsa_amd_memory_pool_get_info, pool, HSA_AMD_MEMORY_POOL_INFO_SEGMENT, &segment) ||
        !TRY(hsa_amd_memory_pool_get_info, pool, HSA_AMD_MEMORY_POOL_INFO_RUNTIME_ALLOC_ALLOWED,
             &can_allocate))
        return HSA_STATUS_ERROR;
    if (segment != HSA_AMD_SEGMENT_GLOBAL || !can_allocate)
        return HSA_STATUS_SUCCESS;
    *(hsa_amd_memory_pool_t *)found = pool;
    return HSA_STATUS_INFO_BREAK;
}

/* Leaves the bytes NULL if the agent has no memory of its own. */
static bool allocate(struct place *place, hsa_agent_t gpu)
{
    hsa_amd_memory_pool_t pool = {0};
    hsa_status_t status =
        rocr.hsa_amd_agent_iterate_memory_pools(place->agent, take_usable_pool, &pool);

    if (status != HSA_STATUS_INFO_BREAK)
        return rocr_check(status);
    return TRY(hsa_amd_memory_pool_allocate, pool, COPY_BYTES, 0, (void **)&place->bytes) &&
           TRY(hsa_amd_agents_allow_access, 1, &gpu, NULL, place->bytes);
}

static bool copy(struct probe_gpu *gpu, const char *direction, struct place from, struct place to)
{
    char label[sizeof gpu->operations->label];
    hsa_signal_t signal;

    snprintf(label, sizeof label, "%s %zu", direction, COPY_BYTES);
    if (!TRY(hsa_signal_create, 0, 0, NULL, &signal))
        return false;

    struct probe_operation *operation = operations_add(gpu, PROBE_COPY, label, signal);

    if (!TRY(hsa_amd_memory_async_copy, to.bytes, to.agent, from.bytes, from.agent, COPY_BYTES, 0,
             NULL, signal))
        return false;
    operations_await(gpu, operation, to.agent, signal);
    return true;
}

bool exercise_copies(struct probe_gpu *gpu, hsa_agent_t agent, hsa_agent_t host)
{
    struct place on_host = {.agent = host};
    struct place first = {.agent = agent};
    struct place second = {.agent = agent};

    if (!allocate(&on_host, agent) || !allocate(&first, agent) || !allocate(&second, agent))
        return false;
    if (!on_host.bytes || !first.bytes)
        return true;
    return copy(gpu, "h2d", on_host, first) && copy(gpu, "d2d", first, second) &&
           copy(gpu, "d2h", second, on_host);
}
