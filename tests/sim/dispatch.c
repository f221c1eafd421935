#include "tests/sim/dispatch.h"

#include <string.h>

#include "tests/sim/clock.h"
#include "tests/sim/hip_kernels.h"
#include "tests/sim/memory.h"
#include "tests/sim/settings.h"
#include "tests/sim/symbols.h"
#include "tests/sim/transfer.h"

/* The arguments of ROCr's three kernels, which have no names to tell them apart. */
union rocr_arguments {
    struct {
        uint64_t to, middle, to_end;
        uint32_t value, grid_size;
    } fill;
    struct {
        uint64_t from, to, middles[2], from_end, to_end;
    } unaligned_copy;
    struct {
        uint64_t from, to, middles[6], from_end, to_end;
    } aligned_copy;
};

static void run_rocr_fill(const union rocr_arguments *args, struct operation *operation)
{
    operation->kind = "fill";
    operation->name = "fill";
    operation->internal = true;
    operation->bytes = transfer_fill(args->fill.to, args->fill.to_end - args->fill.to,
                                     &args->fill.value, sizeof(args->fill.value));
}

static void run_rocr_copy(uint64_t to, uint64_t from, uint64_t from_end,
                          struct operation *operation)
{
    bool is_upload = symbols_is_code_object(from, from_end - from);

    operation->kind = "copy";
    operation->name = is_upload ? "upload" : "blit";
    operation->internal = is_upload;
    operation->bytes = transfer_copy(to, from, from_end - from);
}

static void run_rocr_kernel(const hsa_kernel_dispatch_packet_t *packet, struct queue_owner *owner,
                            struct operation *operation)
{
    const union rocr_arguments *args = memory_at((uint64_t)packet->kernarg_address, sizeof(*args));

    /* A copy has the upper half of an mmap address there, which is far larger than its grid. */
    if (args->fill.grid_size == packet->grid_size_x)
        run_rocr_fill(args, operation);
    else if (args->unaligned_copy.from % 4 != args->unaligned_copy.to % 4)
        run_rocr_copy(args->unaligned_copy.to, args->unaligned_copy.from,
                      args->unaligned_copy.from_end, operation);
    else
        run_rocr_copy(args->aligned_copy.to, args->aligned_copy.from, args->aligned_copy.from_end,
                      operation);

    owner->is_rocr = true;
    if (operation->internal)
        owner->blocking_signal = packet->completion_signal.handle;
    operation->internal = packet->completion_signal.handle == owner->blocking_signal;
}

void dispatch_run(const hsa_kernel_dispatch_packet_t *packet, struct queue_owner *owner,
                  struct operation *operation)
{
    const struct kernel_symbol *symbol = symbols_find(packet->kernel_object);
    uint64_t arguments = (uint64_t)packet->kernarg_address;
    uint64_t duration_ns = settings_get()->kernel_ns;

    if (symbol->name) {
        operation->kind = "kernel";
        operation->name = symbol->name;
        operation->bytes = hip_kernels_run(symbol, arguments);
        if (strstr(symbol->name, "timed"))
            duration_ns = *(const uint64_t *)memory_at(arguments, sizeof(uint64_t));
    } else {
        run_rocr_kernel(packet, owner, operation);
    }
    if (operation->bytes)
        duration_ns = transfer_duration_ns(operation->bytes);
    operation->end_ns = clock_after(operation->start_ns, duration_ns);
}
