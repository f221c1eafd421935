/*
 * A program's HSA call goes: ROCr's table -> wrapper -> hook, if any -> what was in the table.
 * Wrappers record calls. Hooks are what tracing the GPU needs.
 */
#ifndef GTRACE_SHIM_HSA_WRAPPERS_H
#define GTRACE_SHIM_HSA_WRAPPERS_H

#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>

#include "shim/base.h"
#include "shim/hsa/layout.h"

extern HIDDEN void *hsa_real[HSA_FUNCTION_COUNT];
extern HIDDEN void *hsa_next[HSA_FUNCTION_COUNT];

/* gtrace's own calls, which are not recorded. `like` has the prototype. */
#define REAL_LIKE(like, name) ((__typeof__(like) *)hsa_real[FN_##name])
#define REAL(name) REAL_LIKE(name, name)

/* The variable checks the hook against the prototype. */
#define HOOK_LIKE(like, name, hook)                                                                \
    do {                                                                                           \
        __typeof__(like) *checked = hook;                                                          \
        hsa_next[FN_##name] = (void *)checked;                                                     \
    } while (0)
#define HOOK(name, hook) HOOK_LIKE(name, name, hook)

/* Notes what is in the tables, with no hooks. */
void wrappers_learn(const struct root_table *root);
void wrappers_install(const struct root_table *root);

#endif
