/* Which way a transfer goes, and the copies and fills that HIP does with kernels of its own. */
#ifndef GTRACE_SHIM_HSA_TRANSFERS_H
#define GTRACE_SHIM_HSA_TRANSFERS_H

#include "proto/record.h"
#include "shim/hsa/agents.h"

/* Sets the direction and the peer. NULL stands for the host. */
void transfer_direct(struct operation_place *place, const struct gpu *from, const struct gpu *to);

/* Small enough to be kept with a symbol's number; 0 for any other kernel. */
uint8_t transfer_recognise(const char *symbol, uint32_t argument_bytes);

/* Fills in what the kernel transfers, from its arguments. The caller is IN_TRACER. */
void transfer_describe(struct kernel_payload *kernel, uint8_t recognised, const void *arguments);

#endif
