#include "shim/hsa/layout.h"

#include <stddef.h>

#define FIRST_AMD FN_hsa_amd_coherency_get_type
#define FIRST_IMAGE FN_hsa_ext_image_get_capability
#define FIRST_FINALIZER FN_hsa_ext_program_create

/* Until ROCm 5.6, functions were added in the middle of AmdExt, and only its size tells. */
enum { AMD_BYTES_5_2 = 400, AMD_BYTES_5_5 = 424, AMD_BYTES_5_6 = 456 };

static void **slot_of(struct api_table *table, int slot)
{
    if (!table || slot < 0 ||
        offsetof(struct api_table, slots) + (size_t)(slot + 1) * sizeof(void *) >
            table->version.bytes)
        return NULL;
    return &table->slots[slot];
}

/* An extension that is not installed has no version, but still has a full table, of stubs. */
static void **extension_slot_of(struct api_table *table, int slot)
{
    return table && table->version.bytes == 0 ? &table->slots[slot] : slot_of(table, slot);
}

bool layout_of_amd_is_known(const struct api_table *amd)
{
    uint32_t bytes = amd->version.bytes;

    if (amd->version.major == 1)
        return bytes == AMD_BYTES_5_2 || bytes == AMD_BYTES_5_5 || bytes == AMD_BYTES_5_6;
    return amd->version.major == 2 && bytes >= AMD_BYTES_5_6;
}

bool layout_of_amd_is_newer(const struct api_table *amd)
{
    return amd->version.bytes > sizeof *amd + (FIRST_IMAGE - FIRST_AMD) * sizeof(void *);
}

static int amd_slot(const struct api_table *amd, enum function function)
{
    int slot = (int)function - FIRST_AMD;

    if (!layout_of_amd_is_known(amd))
        return -1;
    if (amd->version.bytes >= AMD_BYTES_5_6 || function <= FN_hsa_amd_memory_async_copy)
        return slot;
    /* 5.6 added two functions after async_copy, */
    if (function <= FN_hsa_amd_memory_copy_engine_status)
        return -1;
    if (amd->version.bytes == AMD_BYTES_5_5 || function < FN_hsa_amd_spm_acquire)
        return slot - 2;
    /* and 5.5 three before queue_cu_get_mask. */
    return function == FN_hsa_amd_queue_cu_get_mask ? slot - 5 : -1;
}

void **layout_find(const struct root_table *root, enum function function)
{
    if (function >= FIRST_FINALIZER)
        return extension_slot_of(root->finalizer, (int)function - FIRST_FINALIZER);
    if (function >= FIRST_IMAGE)
        return extension_slot_of(root->image, (int)function - FIRST_IMAGE);
    if (function >= FIRST_AMD)
        return slot_of(root->amd, amd_slot(root->amd, function));
    return slot_of(root->core, (int)function);
}
