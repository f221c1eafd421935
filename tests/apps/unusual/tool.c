/*
 * Another HSA tool. It counts the queues and doorbell rings that pass it, and prints that at the
 * end. With TOOL_INTERCEPTS set it hands out intercept queues, as AMD's profilers do.
 */
#include <hsa/hsa.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#define EXPORT __attribute__((visibility("default")))

/* Positions in the core table, and in AmdExt before and after two functions were inserted. */
enum { QUEUE_CREATE = 7, SIGNAL_STORE = 42, OLD_INTERCEPT_CREATE = 35, NEW_INTERCEPT_CREATE = 37 };

struct table {
    uint32_t major, bytes, step, reserved;
    void *slots[];
};

struct root {
    uint32_t version[4];
    struct table *core;
    struct table *amd;
};

EXPORT bool OnLoad(struct root *root, uint64_t version, uint64_t failure_count,
                   const char *const *failures);
EXPORT void OnUnload(void);

static __typeof__(hsa_queue_create) *next_create;
static __typeof__(hsa_signal_store_screlease) *next_store;
static hsa_signal_t doorbell;
static atomic_uint queues;
static atomic_bool rung;

static hsa_status_t create(hsa_agent_t agent, uint32_t size, hsa_queue_type32_t type,
                           void (*callback)(hsa_status_t, hsa_queue_t *, void *), void *data,
                           uint32_t scratch_bytes, uint32_t lds_bytes, hsa_queue_t **queue)
{
    hsa_status_t status =
        next_create(agent, size, type, callback, data, scratch_bytes, lds_bytes, queue);

    queues++;
    doorbell = (*queue)->doorbell_signal;
    return status;
}

static void store(hsa_signal_t signal, hsa_signal_value_t value)
{
    if (signal.handle == doorbell.handle)
        rung = true;
    next_store(signal, value);
}

bool OnLoad(struct root *root, uint64_t version, uint64_t failure_count,
            const char *const *failures)
{
    (void)version;
    (void)failure_count;
    (void)failures;
    next_create = root->core->slots[QUEUE_CREATE];
    next_store = root->core->slots[SIGNAL_STORE];
    if (getenv("TOOL_INTERCEPTS"))
        next_create =
            root->amd->slots[root->amd->bytes < 456 ? OLD_INTERCEPT_CREATE : NEW_INTERCEPT_CREATE];
    root->core->slots[QUEUE_CREATE] = (void *)create;
    root->core->slots[SIGNAL_STORE] = (void *)store;
    return true;
}

void OnUnload(void)
{
    printf("the tool saw %u queues, %s\n", queues, rung ? "rung" : "silent");
}
