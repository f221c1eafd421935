/* Names the kernel that a dispatch packet points to. Call everything with the engine locked. */
#ifndef SIMGPU_SYMBOLS_H
#define SIMGPU_SYMBOLS_H

#include <stdbool.h>
#include <stdint.h>

struct kernel_symbol {
    uint64_t kernel_object;
    /* Mangled, without ".kd", and valid for ever. NULL for ROCr's kernels, which have no ELF. */
    const char *name;
    unsigned code_object_version;
};

/* The result is valid until the next call. */
const struct kernel_symbol *symbols_find(uint64_t kernel_object);

/* Whether these bytes begin a GPU code object. */
bool symbols_is_code_object(uint64_t address, uint64_t bytes);

/* For when code has been loaded, perhaps where other code was. */
void symbols_flush_cache(void);

void symbols_forget(void);

#endif
