/* The few libdrm calls that ROCm makes. All GPUs are alike, so one device handle serves for all. */
#include <amdgpu.h>
#include <amdgpu_drm.h>
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>
#include <xf86drm.h>

#include "tests/sim/clock.h"
#include "tests/sim/util.h"

static int open_render_node(void)
{
    return open("/dev/dri/renderD128", O_RDWR | O_CLOEXEC);
}

SIM_EXPORT int drmOpenRender(int minor)
{
    (void)minor;
    return open_render_node();
}

SIM_EXPORT int drmClose(int fd)
{
    return close(fd);
}

SIM_EXPORT int amdgpu_device_initialize(int fd, uint32_t *major_version, uint32_t *minor_version,
                                        amdgpu_device_handle *device)
{
    static char the_device;

    (void)fd;
    *major_version = 3;
    *minor_version = 49;
    *device = (amdgpu_device_handle)&the_device;
    return 0;
}

SIM_EXPORT int amdgpu_device_deinitialize(amdgpu_device_handle device)
{
    (void)device;
    return 0;
}

/* The caller closes the descriptor that it initialised the device with, and keeps this one. */
SIM_EXPORT int amdgpu_device_get_fd(amdgpu_device_handle device)
{
    (void)device;
    return open_render_node();
}

SIM_EXPORT const char *amdgpu_get_marketing_name(amdgpu_device_handle device)
{
    (void)device;
    return "Simulated GPU";
}

SIM_EXPORT int amdgpu_query_gpu_info(amdgpu_device_handle device, struct amdgpu_gpu_info *info)
{
    (void)device;
    *info = (struct amdgpu_gpu_info){
        .family_id = AMDGPU_FAMILY_AI, .gpu_counter_freq = NS_PER_MS / NS_PER_TICK, /* in kHz */
    };
    return 0;
}

/* These let ROCr map and unmap virtual memory. Nothing is put behind the addresses. */

SIM_EXPORT int amdgpu_bo_import(amdgpu_device_handle device, enum amdgpu_bo_handle_type type,
                                uint32_t shared_handle, struct amdgpu_bo_import_result *result)
{
    static char the_buffer;

    (void)device;
    (void)type;
    (void)shared_handle;
    *result = (struct amdgpu_bo_import_result){.buf_handle = (amdgpu_bo_handle)&the_buffer};
    return 0;
}

SIM_EXPORT int amdgpu_bo_export(amdgpu_bo_handle buffer, enum amdgpu_bo_handle_type type,
                                uint32_t *shared_handle)
{
    (void)buffer;
    (void)type;
    *shared_handle = 1;
    return 0;
}

SIM_EXPORT int amdgpu_bo_free(amdgpu_bo_handle buffer)
{
    (void)buffer;
    return 0;
}

SIM_EXPORT int drmCommandWriteRead(int fd, unsigned long command, void *data, unsigned long size)
{
    (void)fd;
    (void)data;
    (void)size;
    return command == DRM_AMDGPU_GEM_MMAP ? 0 : -EINVAL;
}
