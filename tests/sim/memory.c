#include "tests/sim/memory.h"

#include <errno.h>
#include <inttypes.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "tests/sim/settings.h"
#include "tests/sim/topology.h"
#include "tests/sim/util.h"

/* Memory of the virtual-memory API has no address, so it is filed beyond all real ones. */
#define UNPLACED_BASE (UINT64_C(1) << 60)

struct allocation {
    uint64_t address; /* doubles as the handle */
    uint64_t bytes;
    char *host; /* differs from address for locked user memory */
    unsigned gpu;
    uint32_t flags;
};

static struct {
    void *allocations; /* a tsearch tree */
    uint64_t vram_used[MAX_GPUS];
    uint64_t unplaced_bytes;
    _Atomic uint64_t *doorbells[MAX_GPUS];
} memory;

/* Ranges that overlap compare equal, so any byte of an allocation finds it. */
static int compare_ranges(const void *left, const void *right)
{
    const struct allocation *a = left, *b = right;

    if (a->address < b->address)
        return b->address - a->address >= a->bytes ? -1 : 0;
    return a->address - b->address >= b->bytes ? 1 : 0;
}

static struct allocation *find_overlap(uint64_t address, uint64_t bytes)
{
    struct allocation key = {.address = address, .bytes = bytes};
    struct allocation **node = tfind(&key, &memory.allocations, compare_ranges);

    return node ? *node : NULL;
}

static const struct allocation *find_or_fault(uint64_t address, uint64_t bytes)
{
    const struct allocation *found = find_overlap(address, 1);

    if (!found || bytes > found->address + found->bytes - address)
        sim_die("GPU page fault: %" PRIu64 " bytes at %#" PRIx64 " are not allocated", bytes,
                address);
    return found;
}

void *memory_at(uint64_t address, uint64_t bytes)
{
    const struct allocation *found = find_or_fault(address, bytes);

    return found->host + (address - found->address);
}

uint64_t memory_allocation_start(uint64_t address)
{
    return find_or_fault(address, 1)->address;
}

_Atomic uint64_t *memory_doorbells(unsigned gpu)
{
    return memory.doorbells[gpu];
}

/* The runtime has reserved the addresses, and unmaps them again after freeing. */
static void *provide_pages(const struct kfd_ioctl_alloc_memory_of_gpu_args *args)
{
    if (args->va_addr >= UNPLACED_BASE)
        return NULL;
    if (args->flags & KFD_IOC_ALLOC_MEM_FLAGS_USERPTR)
        return (void *)args->mmap_offset;
    return mmap((void *)args->va_addr, args->size, PROT_READ | PROT_WRITE,
                MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_NORESERVE, -1, 0);
}

int memory_allocate(struct kfd_ioctl_alloc_memory_of_gpu_args *args)
{
    uint64_t vram_bytes = args->flags & KFD_IOC_ALLOC_MEM_FLAGS_VRAM ? args->size : 0;
    unsigned gpu;

    if (vram_bytes && !args->va_addr) {
        args->va_addr = UNPLACED_BASE + memory.unplaced_bytes;
        memory.unplaced_bytes += vram_bytes;
    }
    if (!topology_find_gpu(args->gpu_id, &gpu) || !args->va_addr || !args->size)
        return -EINVAL;
    if (find_overlap(args->va_addr, args->size))
        return -EADDRINUSE;
    if (vram_bytes > VRAM_BYTES - memory.vram_used[gpu])
        return -ENOMEM;
    void *host = provide_pages(args);
    if (host == MAP_FAILED)
        return -errno;

    struct allocation *allocation = sim_allocated(malloc(sizeof(*allocation)));
    *allocation = (struct allocation){args->va_addr, args->size, host, gpu, args->flags};
    sim_allocated(tsearch(allocation, &memory.allocations, compare_ranges));
    memory.vram_used[gpu] += vram_bytes;
    if (args->flags & KFD_IOC_ALLOC_MEM_FLAGS_DOORBELL) {
        memory.doorbells[gpu] = host;
        for (unsigned slot = 0; slot < DOORBELLS_PER_GPU; slot++)
            memory.doorbells[gpu][slot] = DOORBELL_SILENT;
    }
    args->handle = args->va_addr;
    args->mmap_offset = args->va_addr;
    return 0;
}

int memory_free(const struct kfd_ioctl_free_memory_of_gpu_args *args)
{
    struct allocation *allocation = find_overlap(args->handle, 1);

    if (!allocation)
        return -EINVAL;
    if (allocation->flags & KFD_IOC_ALLOC_MEM_FLAGS_VRAM)
        memory.vram_used[allocation->gpu] -= allocation->bytes;
    if (allocation->flags & KFD_IOC_ALLOC_MEM_FLAGS_DOORBELL)
        memory.doorbells[allocation->gpu] = NULL;
    tdelete(allocation, &memory.allocations, compare_ranges);
    free(allocation);
    return 0;
}

int memory_get_available(struct kfd_ioctl_get_available_memory_args *args)
{
    unsigned gpu;

    if (!topology_find_gpu(args->gpu_id, &gpu))
        return -EINVAL;
    args->available = VRAM_BYTES - memory.vram_used[gpu];
    return 0;
}

void memory_forget(void)
{
    memset(&memory, 0, sizeof(memory));
}
