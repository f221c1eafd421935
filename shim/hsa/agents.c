#include "shim/hsa/agents.h"

#include <stdlib.h>
#include <string.h>

#include "shim/names.h"
#include "shim/session.h"

static struct {
    alignas(4096) struct gpu gpus[ARENA_MAX_GPUS]; /* every one since the session began */
    size_t count;
    uint64_t frequency;
    int64_t cpu_shift;
} agents;

static struct gpu *introduce(hsa_agent_t agent, uint32_t domain, uint32_t bdf)
{
    char arch[64 + 1] = "";
    char uuid[64 + 1] = "";
    Gtrace__Gpu message = GTRACE__GPU__INIT;

    REAL(hsa_agent_get_info)(agent, HSA_AGENT_INFO_NAME, arch);
    REAL(hsa_agent_get_info)(agent, (hsa_agent_info_t)HSA_AMD_AGENT_INFO_UUID, uuid);
    message.domain = domain;
    message.bdf = bdf;
    message.arch = arch;
    message.uuid = uuid;
    if (!names_add_gpu(&message))
        return NULL;

    struct gpu *gpu = &agents.gpus[agents.count++];

    gpu->number = (uint16_t)message.number;
    gpu->generation = (uint32_t)strtoul(arch + strlen("gfx"), NULL, 16);
    gpu->address = (uint64_t)domain << 32 | bdf;
    return gpu;
}

static hsa_status_t visit(hsa_agent_t agent, void *unused)
{
    hsa_device_type_t type = HSA_DEVICE_TYPE_CPU;
    uint32_t domain = 0;
    uint32_t bdf = 0;
    struct gpu *gpu = NULL;

    (void)unused;
    REAL(hsa_agent_get_info)(agent, HSA_AGENT_INFO_DEVICE, &type);
    if (type != HSA_DEVICE_TYPE_GPU)
        return HSA_STATUS_SUCCESS;
    REAL(hsa_agent_get_info)(agent, (hsa_agent_info_t)HSA_AMD_AGENT_INFO_DOMAIN, &domain);
    REAL(hsa_agent_get_info)(agent, (hsa_agent_info_t)HSA_AMD_AGENT_INFO_BDFID, &bdf);
    for (size_t i = 0; i < agents.count && !gpu; i++) {
        if (agents.gpus[i].address == ((uint64_t)domain << 32 | bdf) &&
            !agents.gpus[i].agent.handle)
            gpu = &agents.gpus[i];
    }
    if (!gpu && !(gpu = introduce(agent, domain, bdf)))
        return HSA_STATUS_ERROR_OUT_OF_RESOURCES;
    gpu->agent = agent;
    return HSA_STATUS_SUCCESS;
}

/* On the CPU, ROCr 5.2 asks the driver for the time, and later ones the process's own clock. */
static int64_t find_cpu_shift(void)
{
    uint64_t now = 0;

    REAL(hsa_system_get_info)(HSA_SYSTEM_INFO_TIMESTAMP, &now);

    int64_t from_own = (int64_t)(agents_system_to_ns(now, false) - clock_ns(CLOCK_BOOTTIME));

    return llabs(from_own) < llabs(from_own + session.clock_shift) ? session.clock_shift : 0;
}

bool agents_open(void)
{
    wipe_on_fork(&agents, sizeof agents);
    for (size_t i = 0; i < agents.count; i++)
        agents.gpus[i].agent.handle = 0;
    REAL(hsa_system_get_info)(HSA_SYSTEM_INFO_TIMESTAMP_FREQUENCY, &agents.frequency);
    agents.cpu_shift = session.clock_shift ? find_cpu_shift() : 0;
    return REAL(hsa_iterate_agents)(visit, NULL) == HSA_STATUS_SUCCESS;
}

const struct gpu *agents_list(size_t *count)
{
    *count = agents.count;
    return agents.gpus;
}

const struct gpu *agents_find(hsa_agent_t agent)
{
    for (size_t i = 0; i < agents.count && agent.handle; i++) {
        if (agents.gpus[i].agent.handle == agent.handle)
            return &agents.gpus[i];
    }
    return NULL;
}

uint64_t agents_system_to_ns(uint64_t system_time, bool read_on_cpu)
{
    uint64_t ns = system_time;

    if (agents.frequency != NS_PER_SECOND && agents.frequency != 0)
        ns = system_time / agents.frequency * NS_PER_SECOND +
             system_time % agents.frequency * NS_PER_SECOND / agents.frequency;
    return read_on_cpu ? ns - (uint64_t)agents.cpu_shift : ns;
}

uint64_t gpu_ticks_to_ns(const struct gpu *gpu, uint64_t ticks)
{
    uint64_t system_time = 0;

    REAL(hsa_amd_profiling_convert_tick_to_system_domain)(gpu->agent, ticks, &system_time);
    return agents_system_to_ns(system_time, false);
}
