#include "shim/hsa/runtime.h"

#include "shim/hsa/agents.h"
#include "shim/hsa/code_objects.h"
#include "shim/hsa/copies.h"
#include "shim/hsa/doorbell.h"
#include "shim/hsa/kernels.h"
#include "shim/hsa/lane.h"
#include "shim/hsa/memory.h"
#include "shim/hsa/queues.h"
#include "shim/hsa/signals.h"
#include "shim/session.h"

void runtime_open(const struct root_table *root)
{
    if (!agents_open() || !lanes_open() || !queues_open(layout_of_amd_is_newer(root->amd))) {
        session_lose(LOST_EVENTS, BECAUSE_UNTRACED_QUEUE, 1);
        return;
    }
    signals_open();
    kernels_open();
    code_objects_open();
    memory_open();
    copies_open();
    doorbell_install();
    session.runtime = true;
}

void runtime_close(void)
{
    if (!session.runtime)
        return;
    queues_close();
    lane_close(lane_of_copies());
    code_objects_close();
    memory_close();

    enum thread_mode mode = set_mode(IN_TRACER);

    session.runtime = false;
    lanes_close();
    signals_close();
    kernels_close();
    set_mode(mode);
}

enum harvest_activity runtime_harvest(bool thorough)
{
    if (!session.runtime)
        return HARVEST_IDLE;

    enum harvest_reach reach = thorough ? HARVEST_ALL : HARVEST_FRONT;
    enum harvest_activity queues = queues_harvest(reach);
    enum harvest_activity copies = lane_harvest(lane_of_copies(), reach);

    return queues > copies ? queues : copies;
}
