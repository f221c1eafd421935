/* KFD events: what a thread sleeps on until a signal's interrupt arrives. */
#ifndef SIMGPU_EVENTS_H
#define SIMGPU_EVENTS_H

#include <linux/kfd_ioctl.h>
#include <stdint.h>

/* The ioctls; each returns 0 or a negative errno. The engines raise interrupts by events_set. */
int events_create(struct kfd_ioctl_create_event_args *args);
int events_destroy(uint32_t id);
int events_set(uint32_t id);
int events_reset(uint32_t id);
int events_wait(struct kfd_ioctl_wait_events_args *args);

void events_forget(void);

#endif
