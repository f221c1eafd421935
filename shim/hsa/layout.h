/* Where each function sits in ROCr's tables, whose own header is C++ and of one version only. */
#ifndef GTRACE_SHIM_HSA_LAYOUT_H
#define GTRACE_SHIM_HSA_LAYOUT_H

#include <stdbool.h>
#include <stdint.h>

#include "proto/functions.h"

struct table_version {
    uint32_t major;
    uint32_t bytes; /* of the whole table; ROCr calls this the minor version */
    uint32_t step;
    uint32_t reserved;
};

struct api_table {
    struct table_version version;
    void *slots[];
};

struct root_table {
    struct table_version version;
    struct api_table *core;
    struct api_table *amd;
    struct api_table *finalizer; /* these two may be NULL */
    struct api_table *image;
};

#define HSA_FUNCTION_COUNT (FN_hsa_ext_program_finalize + 1)

bool layout_of_amd_is_known(const struct api_table *amd);

/* Whether the AmdExt table goes on past the functions that gtrace knows. */
bool layout_of_amd_is_newer(const struct api_table *amd);

/* NULL if this runtime lacks the function, or has it in an unknown place. */
void **layout_find(const struct root_table *root, enum function function);

#endif
