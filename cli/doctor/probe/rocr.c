#include "cli/doctor/probe/rocr.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>

#define SONAME "libhsa-runtime64.so.1"

struct rocr rocr;

static struct probe_results *notes;

static bool note_loader_error(void)
{
    if (!*notes->failure)
        snprintf(notes->failure, sizeof notes->failure, "cannot load ROCr: %s", dlerror());
    return false;
}

/* The first error is the one worth telling, since the other places are only guesses. */
static void *search(void)
{
    const char *prefixes[] = {getenv("ROCM_PATH"), "/opt/rocm"};
    void *library = dlopen(SONAME, RTLD_NOW);
    char path[PATH_MAX];

    for (size_t i = 0; !library && i < sizeof prefixes / sizeof *prefixes; i++) {
        note_loader_error();
        if (prefixes[i]) {
            snprintf(path, sizeof path, "%s/lib/" SONAME, prefixes[i]);
            library = dlopen(path, RTLD_NOW);
        }
    }
    return library;
}

bool rocr_load(struct probe_results *results)
{
    struct link_map *object;

    notes = results;
    rocr_note_step("dlopen");

    void *library = *results->runtime ? dlopen(results->runtime, RTLD_NOW) : search();

    if (!library || dlinfo(library, RTLD_DI_LINKMAP, &object) < 0)
        return note_loader_error();
    *results->failure = '\0';
    if (!realpath(object->l_name, results->runtime))
        snprintf(results->runtime, sizeof results->runtime, "%s", object->l_name);
#define X(name)                                                                                    \
    if (!(rocr.name = dlsym(library, #name)))                                                      \
        return note_loader_error();
    ROCR_FUNCTIONS(X)
#undef X
    return true;
}

void rocr_note_step(const char *step)
{
    snprintf(notes->step, sizeof notes->step, "%s", step);
}

bool rocr_check(hsa_status_t status)
{
    const char *reason = "an unknown error";

    if (status == HSA_STATUS_SUCCESS)
        return true;
    rocr.hsa_status_string(status, &reason);
    snprintf(notes->failure, sizeof notes->failure, "%.64s failed with %#x, %s", notes->step,
             status, reason);
    return false;
}
