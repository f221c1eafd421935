/* The queues, and the thread that polls them for as long as there are any. */
#ifndef SIMGPU_ENGINE_H
#define SIMGPU_ENGINE_H

#include <linux/kfd_ioctl.h>

/* Keeps the thread off the queues and off GPU memory. */
void engine_lock(void);
void engine_unlock(void);

/* The ioctls; each needs the engine locked, and returns 0 or a negative errno. */
int engine_create_queue(struct kfd_ioctl_create_queue_args *args);
int engine_update_queue(const struct kfd_ioctl_update_queue_args *args);
int engine_destroy_queue(const struct kfd_ioctl_destroy_queue_args *args);

void engine_forget(void);

#endif
