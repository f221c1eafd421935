/* The GPUs' address space. Call everything with the engine locked. */
#ifndef SIMGPU_MEMORY_H
#define SIMGPU_MEMORY_H

#include <hsa/amd_hsa_signal.h>
#include <hsa/hsa.h>
#include <linux/kfd_ioctl.h>
#include <stdint.h>

#define DOORBELLS_PER_GPU 1024
/* What a doorbell holds until it is rung; 0 is a packet's index. */
#define DOORBELL_SILENT UINT64_MAX

/* The ioctls; each returns 0 or a negative errno. */
int memory_allocate(struct kfd_ioctl_alloc_memory_of_gpu_args *args);
int memory_free(const struct kfd_ioctl_free_memory_of_gpu_args *args);
int memory_get_available(struct kfd_ioctl_get_available_memory_args *args);

/* Where the CPU finds a range of GPU addresses. Dies of a page fault if it is not allocated. */
void *memory_at(uint64_t address, uint64_t bytes);

static inline amd_signal_t *memory_signal(hsa_signal_t signal)
{
    return memory_at(signal.handle, sizeof(amd_signal_t));
}

/* The first address of the allocation that holds `address`. Faults in the same way. */
uint64_t memory_allocation_start(uint64_t address);

/* A GPU's doorbells, or NULL: the runtime allocates them after creating its first queue. */
_Atomic uint64_t *memory_doorbells(unsigned gpu);

void memory_forget(void);

#endif
