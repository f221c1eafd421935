/* libFuzzer's entry point, compiled once for each TARGET. */
#include "tests/fuzz/targets.h"

#ifndef TARGET
#define TARGET target_frames
#endif

__attribute__((visibility("default"))) int LLVMFuzzerTestOneInput(const uint8_t *bytes,
                                                                  size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    TARGET(bytes, size);
    return 0;
}
