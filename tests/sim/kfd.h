/* /dev/kfd, the compute driver's device. */
#ifndef SIMGPU_KFD_H
#define SIMGPU_KFD_H

#include <stdbool.h>

/* Starts the driver for this process. Opening the device again changes nothing. */
void kfd_open(void);

bool kfd_owns_request(unsigned long request);

/* Returns 0 or a negative errno. */
int kfd_ioctl(unsigned long request, void *argument);

#endif
