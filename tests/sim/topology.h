/* The simulated machine as the driver describes it. GPUs are numbered from 0 in PCI order. */
#ifndef SIMGPU_TOPOLOGY_H
#define SIMGPU_TOPOLOGY_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#define TOPOLOGY_ROOT "/sys/devices/virtual/kfd/kfd/topology/"
#define FIRST_RENDER_MINOR 128
#define VRAM_BYTES (UINT64_C(16) << 30)

/* The number by which ioctls name a GPU. */
uint32_t topology_gpu_id(unsigned gpu);
/* The reverse; false if no GPU has that id. */
bool topology_find_gpu(uint32_t gpu_id, unsigned *gpu);

unsigned topology_pci_bus(unsigned gpu);

/* The CPU and the GPUs. */
unsigned topology_node_count(void);

/* Prints the file at `path`, relative to TOPOLOGY_ROOT; false if there is no such file. */
bool topology_print_file(const char *path, FILE *out);

#endif
