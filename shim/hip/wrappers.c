/* HIP's functions. They are exported without a version, which satisfies a reference to any. */
#include "shim/call.h"
#include "shim/hip/spellings.h"

#define HIP_ERROR_SYMBOL_NOT_FOUND 302

struct dim3 {
    uint32_t x, y, z;
};

struct extent {
    uint64_t x, y, z;
};

struct pitched {
    uint64_t address, pitch, width, height;
};

#define TYPE_DIM3 struct dim3
#define WIDTH_DIM3 3
#define BEFORE_DIM3(name) word[0] = name.x, word[1] = name.y, word[2] = name.z;
#define AFTER_DIM3(name)

#define TYPE_EXTENT struct extent
#define WIDTH_EXTENT 3
#define BEFORE_EXTENT BEFORE_DIM3
#define AFTER_EXTENT(name)

#define TYPE_PITCHED struct pitched
#define WIDTH_PITCHED 2
#define BEFORE_PITCHED(name) word[0] = name.address, word[1] = name.pitch;
#define AFTER_PITCHED(name)

#define OWNER(result, ...) EXPORT_OWNER(FAMILY_HIP, HIP_ERROR_SYMBOL_NOT_FOUND, __VA_ARGS__)
#define CHATTER(result, ...) EXPORT_CHATTER(FAMILY_HIP, HIP_ERROR_SYMBOL_NOT_FOUND, __VA_ARGS__)
#include "proto/api/hip.def"

EXPORT __typeof__(hipExtModuleLaunchKernel) mangled_ext_launch __asm__(MANGLED_EXT_LAUNCH)
    __attribute__((alias("hipExtModuleLaunchKernel")));
EXPORT __typeof__(hipHccModuleLaunchKernel) mangled_hcc_launch __asm__(MANGLED_HCC_LAUNCH)
    __attribute__((alias("hipHccModuleLaunchKernel")));
