/* <linux/kfd_ioctl.h> includes <drm/drm.h> only for its integer types, and Debian lacks it. */
#ifndef SIMGPU_DRM_DRM_H
#define SIMGPU_DRM_DRM_H

#include <linux/types.h>

#endif
