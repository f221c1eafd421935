/* Two of HIP's functions were first exported with C++ names, which programs still link to. */
#ifndef GTRACE_SHIM_HIP_SPELLINGS_H
#define GTRACE_SHIM_HIP_SPELLINGS_H

#include <string.h>

#define MANGLED_EXT_LAUNCH                                                                         \
    "_Z24hipExtModuleLaunchKernelP18ihipModuleSymbol_tjjjjjjmP12ihipStream_tPPvS4_P11ihipEvent_"   \
    "tS6_j"
#define MANGLED_HCC_LAUNCH                                                                         \
    "_Z24hipHccModuleLaunchKernelP18ihipModuleSymbol_tjjjjjjmP12ihipStream_tPPvS4_P11ihipEvent_"   \
    "tS6_"

static inline const char *hip_other_spelling(const char *name)
{
    if (strcmp(name, "hipExtModuleLaunchKernel") == 0)
        return MANGLED_EXT_LAUNCH;
    return strcmp(name, "hipHccModuleLaunchKernel") == 0 ? MANGLED_HCC_LAUNCH : NULL;
}

#endif
