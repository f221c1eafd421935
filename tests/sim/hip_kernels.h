/* The kernels with which HIP copies and fills memory, done on the CPU. */
#ifndef SIMGPU_HIP_KERNELS_H
#define SIMGPU_HIP_KERNELS_H

#include <stdint.h>

#include "tests/sim/symbols.h"

/* Returns the bytes written, which is 0 for any other kernel. */
uint64_t hip_kernels_run(const struct kernel_symbol *symbol, uint64_t arguments);

#endif
