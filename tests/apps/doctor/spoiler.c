/* A ROCr tool that plants the fault named in SPOIL, for gtrace doctor to find. */
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include <hsa/hsa_ext_amd.h>

#include "shim/hsa/layout.h"

#define EXPORT __attribute__((visibility("default")))
#define SHIFT_NS 60000000000

/* Below gtrace's, so that gtrace calls through this tool. */
EXPORT const uint32_t HSA_AMD_TOOL_PRIORITY = 1;

EXPORT bool OnLoad(struct root_table *root);

static __typeof__(hsa_amd_profiling_convert_tick_to_system_domain) *real_convert;
static __typeof__(hsa_amd_profiling_get_dispatch_time) *real_dispatch_time;
static __typeof__(hsa_agent_get_info) *real_agent_info;
static __typeof__(hsa_amd_memory_async_copy) *real_copy;

static bool spoils(const char *fault)
{
    const char *wanted = getenv("SPOIL");

    return wanted && strstr(wanted, fault);
}

__attribute__((constructor)) static void hide_tools(void)
{
    if (spoils("loading") && strcmp(program_invocation_short_name, "gtrace-probe") == 0)
        unsetenv("HSA_TOOLS_LIB");
}

static hsa_status_t convert_late(hsa_agent_t agent, uint64_t ticks, uint64_t *time)
{
    hsa_status_t status = real_convert(agent, ticks, time);

    *time += SHIFT_NS;
    return status;
}

static hsa_status_t time_wrongly(hsa_agent_t agent, hsa_signal_t signal,
                                 hsa_amd_profiling_dispatch_time_t *time)
{
    hsa_status_t status = real_dispatch_time(agent, signal, time);

    time->start += spoils("runtime-clock") ? SHIFT_NS : 0;
    time->end += spoils("runtime-clock") ? SHIFT_NS : 50000;
    return status;
}

static hsa_status_t rename_gpu(hsa_agent_t agent, hsa_agent_info_t attribute, void *value)
{
    hsa_status_t status = real_agent_info(agent, attribute, value);

    if (attribute == HSA_AGENT_INFO_NAME)
        memcpy(value, "gfx9999", sizeof "gfx9999");
    return status;
}

static hsa_status_t refuse_first_copy(void *to, hsa_agent_t to_agent, const void *from,
                                      hsa_agent_t from_agent, size_t bytes, uint32_t count,
                                      const hsa_signal_t *dependencies, hsa_signal_t signal)
{
    static int copies;

    if (copies++ == 0)
        return HSA_STATUS_ERROR_OUT_OF_RESOURCES;
    return real_copy(to, to_agent, from, from_agent, bytes, count, dependencies, signal);
}

static hsa_status_t do_nothing(void)
{
    return HSA_STATUS_SUCCESS;
}

static hsa_status_t die(void)
{
    return raise(SIGKILL);
}

static void *replace(struct root_table *root, enum function function, void *replacement)
{
    void **slot = layout_find(root, function);
    void *real = *slot;

    *slot = replacement;
    return real;
}

/* Shows later tools a table as long as that of a ROCr after 7.0. ROCr goes on using its own. */
static void lengthen_table(struct root_table *root)
{
    enum { BYTES = 760 };
    static uint64_t longer[BYTES / sizeof(uint64_t)];

    root->amd = memcpy(longer, root->amd, root->amd->version.bytes);
    root->amd->version.bytes = BYTES;
}

bool OnLoad(struct root_table *root)
{
    if (spoils("tracer-clock"))
        real_convert =
            replace(root, FN_hsa_amd_profiling_convert_tick_to_system_domain, convert_late);
    if (spoils("runtime-clock") || spoils("duration"))
        real_dispatch_time = replace(root, FN_hsa_amd_profiling_get_dispatch_time, time_wrongly);
    if (spoils("arch"))
        real_agent_info = replace(root, FN_hsa_agent_get_info, rename_gpu);
    if (spoils("copy"))
        real_copy = replace(root, FN_hsa_amd_memory_async_copy, refuse_first_copy);
    if (spoils("profiling"))
        replace(root, FN_hsa_amd_profiling_set_profiler_enabled, do_nothing);
    if (spoils("life"))
        replace(root, FN_hsa_executable_freeze, die);
    if (spoils("age"))
        lengthen_table(root);
    if (spoils("layout"))
        root->amd->version.major = 9;
    return true;
}
