/* A library that brings HIP with it, as a Python wheel does. */
#include "tests/apps/capture/hip.h"

__attribute__((visibility("default"))) void *plugin_fill(size_t bytes);

/* Returns the new memory, or NULL. */
void *plugin_fill(size_t bytes)
{
    void *address;

    if (hipMalloc(&address, bytes) || hipMemset(address, 1, bytes) || hipDeviceSynchronize())
        return NULL;
    return address;
}
