/* ROCr, loaded at run time: gtrace links no ROCm library. */
#ifndef GTRACE_CLI_DOCTOR_PROBE_ROCR_H
#define GTRACE_CLI_DOCTOR_PROBE_ROCR_H

#include <hsa/hsa_ext_amd.h>

#include "cli/doctor/probe/results.h"

#define ROCR_FUNCTIONS(X)                                                                          \
    X(hsa_agent_get_info)                                                                          \
    X(hsa_amd_agent_iterate_memory_pools)                                                          \
    X(hsa_amd_agents_allow_access)                                                                 \
    X(hsa_amd_memory_async_copy)                                                                   \
    X(hsa_amd_memory_pool_allocate)                                                                \
    X(hsa_amd_memory_pool_get_info)                                                                \
    X(hsa_amd_profiling_get_async_copy_time)                                                       \
    X(hsa_amd_profiling_get_dispatch_time)                                                         \
    X(hsa_code_object_reader_create_from_memory)                                                   \
    X(hsa_executable_create_alt)                                                                   \
    X(hsa_executable_freeze)                                                                       \
    X(hsa_executable_get_symbol_by_name)                                                           \
    X(hsa_executable_load_agent_code_object)                                                       \
    X(hsa_executable_symbol_get_info)                                                              \
    X(hsa_init)                                                                                    \
    X(hsa_iterate_agents)                                                                          \
    X(hsa_queue_add_write_index_screlease)                                                         \
    X(hsa_queue_create)                                                                            \
    X(hsa_queue_load_read_index_scacquire)                                                         \
    X(hsa_signal_create)                                                                           \
    X(hsa_signal_store_screlease)                                                                  \
    X(hsa_signal_wait_scacquire)                                                                   \
    X(hsa_status_string)                                                                           \
    X(hsa_system_get_info)

extern struct rocr {
#define X(name) __typeof__(name) *name;
    ROCR_FUNCTIONS(X)
#undef X
} rocr;

/* Makes a call that returns a status, and is true if it succeeded. */
#define TRY(name, ...) (rocr_note_step(#name), rocr_check(rocr.name(__VA_ARGS__)))

/* From now on, steps and failures are noted in `results`. */
bool rocr_load(struct probe_results *results);

void rocr_note_step(const char *step);
bool rocr_check(hsa_status_t status);

#endif
