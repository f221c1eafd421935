#include "shim/hsa/tool.h"

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

#include "shim/hsa/runtime.h"
#include "shim/hsa/wrappers.h"
#include "shim/span.h"

/* Above AMD's own tools, so that gtrace is outermost and sees the calls as they were made. */
EXPORT const uint32_t HSA_AMD_TOOL_PRIORITY = 2000;

EXPORT bool OnLoad(struct root_table *root, uint64_t version, uint64_t failure_count,
                   const char *const *failures);
EXPORT void OnUnload(void);

/* ROCr calls OnLoad and OnUnload under its own lock. */
static struct {
    const struct root_table *root;
    unsigned other_runtimes;
} tool;

#ifdef DLFO_EH_SEGMENT_TYPE
#pragma weak _dl_find_object

/* Unlike dladdr, this takes no lock, which the thread's creator may be waiting for. */
static bool is_in_runtime(void *address)
{
    struct dl_find_object object;

    return _dl_find_object && _dl_find_object(address, &object) == 0 &&
           strstr(object.dlfo_link_map->l_name, "libhsa-runtime64");
}
#else
static bool is_in_runtime(void *address)
{
    (void)address;
    return false;
}
#endif

static enum loss_reason why_it_may_not_load(void)
{
    const char *tools = getenv("HSA_TOOLS_LIB");
    const char *old_style = getenv("HSA_TOOLS_ROCPROFILER_V1_TOOLS");

    if (!tools || !strstr(tools, "libgtrace"))
        return BECAUSE_TOOLS_LIB_CHANGED;
    if (!old_style || strcmp(old_style, "1") != 0)
        return BECAUSE_V1_TOOLS_OFF;
    return BECAUSE_TOOL_NOT_LOADED;
}

/* The loss is entered now and retracted by OnLoad, so that it is told even after a kill. */
void tool_notice_thread(void *start)
{
    if (tool.root || !is_in_runtime(start) || !session_ensure())
        return;
    session_lose_tentatively(why_it_may_not_load());
}

bool OnLoad(struct root_table *root, uint64_t version, uint64_t failure_count,
            const char *const *failures)
{
    union record record = {0};

    (void)version;
    (void)failure_count;
    (void)failures;
    /* Always true: ROCr 5.2 closes a tool twice if it refuses. */
    if (tool.root == root || !session_ensure())
        return true;
    if (tool.root) {
        tool.other_runtimes++;
        session_lose(LOST_EVENTS, BECAUSE_SECOND_RUNTIME, 1);
        return true;
    }
    tool.root = root;
    session_lose_tentatively(NO_TENTATIVE_LOSS);

    /* This is the hsa_init that could not be wrapped. Most of its time has passed unseen. */
    struct span span = span_begin(&record, RECORD_CALL, FN_hsa_init, CALL_WORDS(0));
    struct shield shield = shield_raise();

    set_mode(IN_TRACER);
    wrappers_learn(root);
    if (layout_of_amd_is_known(root->amd))
        runtime_open(root);
    else
        session_lose(LOST_EVENTS, BECAUSE_UNKNOWN_TABLE, 1);
    wrappers_install(root);
    set_mode(IN_PROGRAM);
    shield_lower(shield);
    drain_start();
    span_end(span, &record, CALL_WORDS(0));
    return true;
}

/* Whether the traced runtime, rather than a second copy, is the one that is shutting down. */
static bool traced_runtime_is_leaving(void)
{
    const struct writer *writer = self.writer;

    if (tool.other_runtimes == 0)
        return true;
    for (uint32_t depth = 0; depth < writer->depth; depth++) {
        struct record_header header = writer->stream->open[depth].header;

        if (header.kind == RECORD_CALL && header.code == FN_hsa_shut_down)
            return true;
    }
    tool.other_runtimes--;
    return false;
}

void OnUnload(void)
{
    if (!tool.root || !traced_runtime_is_leaving())
        return;
    tool.root = NULL;
    runtime_close();
    if (session.drain.main_thread_gone)
        drain_stop();
}
