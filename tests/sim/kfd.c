#include "tests/sim/kfd.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/kfd_ioctl.h>
#include <pthread.h>

#include "tests/sim/clock.h"
#include "tests/sim/engine.h"
#include "tests/sim/events.h"
#include "tests/sim/log.h"
#include "tests/sim/memory.h"
#include "tests/sim/settings.h"
#include "tests/sim/symbols.h"
#include "tests/sim/topology.h"
#include "tests/sim/util.h"

/* Argument structures grow between releases, so a request is known by its number alone. */
#define REQUEST(name) _IOC_NR(AMDKFD_IOC_##name)

/* Newer than some systems' headers. */
#define REQUEST_EXPORT_DMABUF 0x24
#define REQUEST_ENABLE_RUNTIME 0x25

struct export_args {
    uint64_t handle;
    uint32_t flags;
    int32_t fd;
};

/*
 * A child inherits no GPU state, as with the real driver. Another thread may have been changing
 * it during the fork, so it is abandoned rather than freed.
 */
static void forget_parent(void)
{
    engine_forget();
    events_forget();
    memory_forget();
    symbols_forget();
    log_close();
}

void kfd_open(void)
{
    static bool watching_forks;

    engine_lock();
    if (!watching_forks)
        watching_forks = pthread_atfork(NULL, NULL, forget_parent) == 0;
    host_clock_open();
    log_open(settings_get()->log_directory);
    engine_unlock();
}

/* 11 is without event ages, which are not played. ROCr wants 15 for virtual memory. */
static int get_version(struct kfd_ioctl_get_version_args *args)
{
    args->major_version = 1;
    args->minor_version = settings_get()->virtual_memory ? 15 : 11;
    return 0;
}

static int get_apertures(struct kfd_ioctl_get_process_apertures_new_args *args)
{
    struct kfd_process_device_apertures *apertures = (void *)args->kfd_process_device_apertures_ptr;
    const uint64_t lds_base = UINT64_C(1) << 48, scratch_base = UINT64_C(1) << 49;

    args->num_of_nodes = min_u64(args->num_of_nodes, settings_get()->gpu_count);
    for (unsigned gpu = 0; gpu < args->num_of_nodes; gpu++) {
        apertures[gpu] = (struct kfd_process_device_apertures){
            .gpu_id = topology_gpu_id(gpu),
            .gpuvm_base = UINT64_C(1) << 24,
            .gpuvm_limit = (UINT64_C(1) << 47) - 1,
            .lds_base = lds_base,
            .lds_limit = lds_base + UINT32_MAX,
            .scratch_base = scratch_base,
            .scratch_limit = scratch_base + UINT32_MAX,
        };
    }
    return 0;
}

/* One reading gives every counter, so being preempted here cannot skew ROCr's conversions. */
static int get_clock_counters(struct kfd_ioctl_get_clock_counters_args *args)
{
    uint64_t now = clock_now();
    unsigned gpu;

    /* ROCr 5.2 also asks the CPU node, for the system clock. */
    args->gpu_clock_counter = topology_find_gpu(args->gpu_id, &gpu) ? clock_ticks(gpu, now) : 0;
    args->cpu_clock_counter = now;
    args->system_clock_counter = now;
    args->system_clock_freq = NS_PER_S;
    return 0;
}

static int get_tile_config(struct kfd_ioctl_get_tile_config_args *args)
{
    args->num_tile_configs = 0;
    args->num_macro_tile_configs = 0;
    args->gb_addr_config = 0x2a114042;
    return 0;
}

/* A negative value is a query; zero turns page-fault retry off, which it already is. */
static int set_xnack_mode(struct kfd_ioctl_set_xnack_mode_args *args)
{
    if (args->xnack_enabled > 0)
        return -EPERM;
    args->xnack_enabled = 0;
    return 0;
}

/* Every GPU sees every allocation. Unmapping takes the same arguments. */
static int map_memory(struct kfd_ioctl_map_memory_to_gpu_args *args)
{
    args->n_success = args->n_devices;
    return 0;
}

/* The descriptor is only ever given to amdgpu_bo_import, and closed. */
static int export_memory(struct export_args *args)
{
    args->fd = open("/dev/null", O_RDWR | O_CLOEXEC);
    return args->fd < 0 ? -errno : 0;
}

/* Requests that change what the engine thread reads. */
static int engine_ioctl(unsigned number, void *argument)
{
    switch (number) {
    case REQUEST(ALLOC_MEMORY_OF_GPU):
        return memory_allocate(argument);
    case REQUEST(FREE_MEMORY_OF_GPU):
        return memory_free(argument);
    case REQUEST(AVAILABLE_MEMORY):
        return memory_get_available(argument);
    case REQUEST(CREATE_QUEUE):
        return engine_create_queue(argument);
    case REQUEST(UPDATE_QUEUE):
        return engine_update_queue(argument);
    case REQUEST(DESTROY_QUEUE):
        return engine_destroy_queue(argument);
    default:
        return -EINVAL;
    }
}

bool kfd_owns_request(unsigned long request)
{
    /* Console requests have the same type letter, but no size. */
    return _IOC_TYPE(request) == AMDKFD_IOCTL_BASE && _IOC_SIZE(request) != 0;
}

int kfd_ioctl(unsigned long request, void *argument)
{
    switch (_IOC_NR(request)) {
    case REQUEST(GET_VERSION):
        return get_version(argument);
    case REQUEST(GET_PROCESS_APERTURES_NEW):
        return get_apertures(argument);
    case REQUEST(GET_CLOCK_COUNTERS):
        return get_clock_counters(argument);
    case REQUEST(GET_TILE_CONFIG):
        return get_tile_config(argument);
    case REQUEST(SET_XNACK_MODE):
        return set_xnack_mode(argument);
    case REQUEST(MAP_MEMORY_TO_GPU):
    case REQUEST(UNMAP_MEMORY_FROM_GPU):
        return map_memory(argument);
    case REQUEST_EXPORT_DMABUF:
        return export_memory(argument);
    case REQUEST(CREATE_EVENT):
        return events_create(argument);
    case REQUEST(DESTROY_EVENT):
        return events_destroy(((struct kfd_ioctl_destroy_event_args *)argument)->event_id);
    case REQUEST(SET_EVENT):
        return events_set(((struct kfd_ioctl_set_event_args *)argument)->event_id);
    case REQUEST(RESET_EVENT):
        return events_reset(((struct kfd_ioctl_reset_event_args *)argument)->event_id);
    case REQUEST(WAIT_EVENTS):
        return events_wait(argument);
    case REQUEST(ACQUIRE_VM):
    case REQUEST(SET_MEMORY_POLICY):
    case REQUEST(SET_SCRATCH_BACKING_VA):
    case REQUEST(SET_TRAP_HANDLER):
    case REQUEST(SET_CU_MASK):
    case REQUEST_ENABLE_RUNTIME:
        return 0;
    default:
        engine_lock();
        int result = engine_ioctl(_IOC_NR(request), argument);
        engine_unlock();
        return result;
    }
}
