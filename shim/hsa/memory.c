#include "shim/hsa/memory.h"

#include <stdlib.h>

#include "shim/interval.h"
#include "shim/settings.h"
#include "shim/span.h"

/* Prototypes that are missing from some versions' headers. Handles travel as integers. */
typedef hsa_status_t create_physical_call(hsa_amd_memory_pool_t pool, size_t bytes, uint32_t type,
                                          uint64_t flags, uint64_t *handle);
typedef hsa_status_t release_physical_call(uint64_t handle);
typedef hsa_status_t retain_physical_call(uint64_t *handle, void *address);
typedef hsa_status_t map_call(void *address, size_t bytes, size_t offset, uint64_t handle,
                              uint64_t flags);
typedef hsa_status_t unmap_call(void *address, size_t bytes);

/* Each sort of memory has addresses, or handles, of its own. */
enum space { ALLOCATED, PINNED, PHYSICAL, MAPPED, SPACE_COUNT };

static struct {
    alignas(4096) struct map gpu_of_pool; /* fixed once ROCr has loaded; a region is a pool */
    struct interval_table live[SPACE_COUNT];
    struct lock lock;
    struct map extra_references[SPACE_COUNT];
} memory;

const struct gpu *memory_owner(const void *address)
{
    hsa_amd_pointer_info_t info = {.size = sizeof info};

    if (REAL(hsa_amd_pointer_info)((void *)address, &info, NULL, NULL, NULL) !=
            HSA_STATUS_SUCCESS ||
        info.type == HSA_EXT_POINTER_TYPE_UNKNOWN || info.type == HSA_EXT_POINTER_TYPE_LOCKED)
        return NULL;
    return agents_find(info.agentOwner);
}

static uint32_t gpu_of_pool(uint64_t pool)
{
    const struct map_entry *entry = map_find(&memory.gpu_of_pool, pool);

    return entry ? (uint32_t)entry->value : NO_GPU;
}

static hsa_status_t begin(hsa_status_t status, enum space space, enum memory_sort sort,
                          struct memory_payload payload)
{
    struct writer *writer =
        status == HSA_STATUS_SUCCESS && payload.address ? span_writer(RECORD_ALLOCATION) : NULL;
    union record record;

    if (writer) {
        record.span.memory = payload;
        interval_stamp(writer, &record, RECORD_ALLOCATION, sort, INTERVAL_WORDS(memory_payload));
        intervals_begin(&memory.live[space], payload.address, writer, &record);
    }
    return status;
}

/* Taken out, and stamped, before the real call: after it, the address may be another's. */
struct freeing {
    struct interval_table *table;
    struct interval *interval;
    uint64_t stamp;
};

static struct freeing prepare_end(enum space space, uint64_t key)
{
    struct interval *interval = intervals_take(&memory.live[space], key);

    return (struct freeing){&memory.live[space], interval, interval ? session_stamp() : 0};
}

static hsa_status_t end(struct freeing freeing, hsa_status_t status)
{
    if (freeing.interval && status == HSA_STATUS_SUCCESS) {
        interval_end(&freeing.interval->record, freeing.stamp);
        free(freeing.interval);
    } else if (freeing.interval) {
        intervals_put_back(freeing.table, freeing.interval->record.span.memory.address,
                           freeing.interval);
    }
    return status;
}

static hsa_status_t allocated(hsa_status_t status, uint64_t pool, size_t bytes,
                              void *const *address)
{
    uint32_t gpu = gpu_of_pool(pool);

    if (status != HSA_STATUS_SUCCESS)
        return status;
    return begin(status, ALLOCATED, gpu == NO_GPU ? MEMORY_HOST : MEMORY_DEVICE,
                 (struct memory_payload){(uintptr_t)*address, bytes, pool, gpu, NO_TEXT});
}

static hsa_status_t allocate_in_pool(hsa_amd_memory_pool_t pool, size_t bytes, uint32_t flags,
                                     void **address)
{
    return allocated(REAL(hsa_amd_memory_pool_allocate)(pool, bytes, flags, address), pool.handle,
                     bytes, address);
}

static hsa_status_t allocate_in_region(hsa_region_t region, size_t bytes, void **address)
{
    return allocated(REAL(hsa_memory_allocate)(region, bytes, address), region.handle, bytes,
                     address);
}

static void add_reference(enum space space, uint64_t key)
{
    lock_acquire(&memory.lock);

    struct map_entry *entry = key ? map_add(&memory.extra_references[space], key) : NULL;

    if (entry)
        entry->value++;
    lock_release(&memory.lock);
}

/* False if it had none but the first. */
static bool drop_reference(enum space space, uint64_t key)
{
    lock_acquire(&memory.lock);

    struct map_entry *entry = map_find(&memory.extra_references[space], key);

    if (entry && --entry->value == 0)
        map_remove(&memory.extra_references[space], entry);
    lock_release(&memory.lock);
    return entry != NULL;
}

/* HIP pins the same pages once for each GPU. */
static hsa_status_t pinned(hsa_status_t status, const void *host, size_t bytes, uint64_t pool)
{
    struct memory_payload payload = {(uintptr_t)host, bytes, pool, NO_GPU, NO_TEXT};
    union record earlier;

    if (status != HSA_STATUS_SUCCESS ||
        !intervals_peek(&memory.live[PINNED], payload.address, &earlier) ||
        earlier.span.memory.bytes < bytes)
        return begin(status, PINNED, MEMORY_PINNED, payload);
    add_reference(PINNED, payload.address);
    return status;
}

static hsa_status_t pin(void *host, size_t bytes, hsa_agent_t *agents, int count, void **address)
{
    return pinned(REAL(hsa_amd_memory_lock)(host, bytes, agents, count, address), host, bytes, 0);
}

static hsa_status_t pin_to_pool(void *host, size_t bytes, hsa_agent_t *agents, int count,
                                hsa_amd_memory_pool_t pool, uint32_t flags, void **address)
{
    return pinned(
        REAL(hsa_amd_memory_lock_to_pool)(host, bytes, agents, count, pool, flags, address), host,
        bytes, pool.handle);
}

static hsa_status_t import(const hsa_amd_ipc_memory_t *handle, size_t bytes, uint32_t count,
                           const hsa_agent_t *agents, void **address)
{
    hsa_status_t status = REAL(hsa_amd_ipc_memory_attach)(handle, bytes, count, agents, address);

    if (status != HSA_STATUS_SUCCESS)
        return status;

    enum thread_mode mode = set_mode(IN_TRACER);
    const struct gpu *gpu = memory_owner(*address);

    set_mode(mode);
    return begin(status, ALLOCATED, MEMORY_IMPORTED,
                 (struct memory_payload){(uintptr_t)*address, bytes, 0, gpu ? gpu->number : NO_GPU,
                                         NO_TEXT});
}

#define DEFINE_FREE(hook, name, space)                                                             \
    static hsa_status_t hook(void *address)                                                        \
    {                                                                                              \
        struct freeing freeing = prepare_end(space, (uintptr_t)address);                           \
        return end(freeing, REAL(name)(address));                                                  \
    }

DEFINE_FREE(free_in_pool, hsa_amd_memory_pool_free, ALLOCATED)
DEFINE_FREE(free_in_region, hsa_memory_free, ALLOCATED)
DEFINE_FREE(unpin_last, hsa_amd_memory_unlock, PINNED)
DEFINE_FREE(detach, hsa_amd_ipc_memory_detach, ALLOCATED)

static hsa_status_t unpin(void *host)
{
    return drop_reference(PINNED, (uintptr_t)host) ? REAL(hsa_amd_memory_unlock)(host)
                                                   : unpin_last(host);
}

static hsa_status_t create_physical(hsa_amd_memory_pool_t pool, size_t bytes, uint32_t type,
                                    uint64_t flags, uint64_t *handle)
{
    hsa_status_t status = REAL_LIKE(create_physical_call,
                                    hsa_amd_vmem_handle_create)(pool, bytes, type, flags, handle);

    return begin(status, PHYSICAL, MEMORY_PHYSICAL,
                 (struct memory_payload){status == HSA_STATUS_SUCCESS ? *handle : 0, bytes,
                                         pool.handle, gpu_of_pool(pool.handle), NO_TEXT});
}

/* The memory stays until its handle has been released and its last mapping is gone. */
static void let_go_of_physical(uint64_t handle)
{
    if (!drop_reference(PHYSICAL, handle))
        end(prepare_end(PHYSICAL, handle), HSA_STATUS_SUCCESS);
}

static hsa_status_t retain_physical(uint64_t *handle, void *address)
{
    hsa_status_t status =
        REAL_LIKE(retain_physical_call, hsa_amd_vmem_retain_alloc_handle)(handle, address);

    if (status == HSA_STATUS_SUCCESS)
        add_reference(PHYSICAL, *handle);
    return status;
}

static hsa_status_t release_physical(uint64_t handle)
{
    hsa_status_t status = REAL_LIKE(release_physical_call, hsa_amd_vmem_handle_release)(handle);

    if (status == HSA_STATUS_SUCCESS)
        let_go_of_physical(handle);
    return status;
}

/* A mapping's `pool` is the physical handle behind it. */
static hsa_status_t map(void *address, size_t bytes, size_t offset, uint64_t handle, uint64_t flags)
{
    hsa_status_t status =
        REAL_LIKE(map_call, hsa_amd_vmem_map)(address, bytes, offset, handle, flags);
    struct memory_payload payload = {(uintptr_t)address, bytes, handle, NO_GPU, NO_TEXT};
    union record physical;

    if (intervals_peek(&memory.live[PHYSICAL], handle, &physical))
        payload.gpu = physical.span.memory.gpu;
    begin(status, MAPPED, MEMORY_MAPPING, payload);
    if (status == HSA_STATUS_SUCCESS &&
        intervals_peek(&memory.live[MAPPED], payload.address, &physical))
        add_reference(PHYSICAL, handle);
    return status;
}

/* One call may undo several mappings that lie end to end. */
static hsa_status_t unmap(void *address, size_t bytes)
{
    hsa_status_t status = REAL_LIKE(unmap_call, hsa_amd_vmem_unmap)(address, bytes);

    for (uint64_t at = (uintptr_t)address;
         status == HSA_STATUS_SUCCESS && at - (uintptr_t)address < bytes;) {
        struct freeing freeing = prepare_end(MAPPED, at);

        if (!freeing.interval)
            break;

        struct memory_payload mapping = freeing.interval->record.span.memory;

        end(freeing, status);
        let_go_of_physical(mapping.pool);
        at += mapping.bytes;
    }
    return status;
}

static hsa_status_t note_pool(hsa_amd_memory_pool_t pool, void *gpu)
{
    struct map_entry *entry = map_add(&memory.gpu_of_pool, pool.handle);

    if (entry)
        entry->value = ((const struct gpu *)gpu)->number;
    return HSA_STATUS_SUCCESS;
}

void memory_open(void)
{
    size_t count;
    const struct gpu *gpus = agents_list(&count);

    if (!settings_trace(FAMILY_MEMORY))
        return;
    wipe_on_fork(&memory, sizeof memory);
    for (size_t i = 0; i < count; i++) {
        if (gpus[i].agent.handle)
            REAL(hsa_amd_agent_iterate_memory_pools)(gpus[i].agent, note_pool, (void *)&gpus[i]);
    }
    HOOK(hsa_amd_memory_pool_allocate, allocate_in_pool);
    HOOK(hsa_amd_memory_pool_free, free_in_pool);
    HOOK(hsa_memory_allocate, allocate_in_region);
    HOOK(hsa_memory_free, free_in_region);
    HOOK(hsa_amd_memory_lock, pin);
    HOOK(hsa_amd_memory_lock_to_pool, pin_to_pool);
    HOOK(hsa_amd_memory_unlock, unpin);
    HOOK(hsa_amd_ipc_memory_attach, import);
    HOOK(hsa_amd_ipc_memory_detach, detach);
    HOOK_LIKE(create_physical_call, hsa_amd_vmem_handle_create, create_physical);
    HOOK_LIKE(retain_physical_call, hsa_amd_vmem_retain_alloc_handle, retain_physical);
    HOOK_LIKE(release_physical_call, hsa_amd_vmem_handle_release, release_physical);
    HOOK_LIKE(map_call, hsa_amd_vmem_map, map);
    HOOK_LIKE(unmap_call, hsa_amd_vmem_unmap, unmap);
}

/* What the program never freed is left without an end. */
void memory_close(void)
{
    for (size_t i = 0; i < SPACE_COUNT; i++) {
        intervals_clear(&memory.live[i], false);
        map_clear(&memory.extra_references[i]);
    }
    map_clear(&memory.gpu_of_pool);
}
