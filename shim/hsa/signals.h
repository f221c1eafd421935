/*
 * Completion signals, in which the GPU leaves an operation's times. A packet without one is given
 * one of gtrace's. The program's own is borrowed: read, and never written or replaced.
 */
#ifndef GTRACE_SHIM_HSA_SIGNALS_H
#define GTRACE_SHIM_HSA_SIGNALS_H

#include "shim/hsa/lane.h"

void signals_open(void);

/* Destroys gtrace's signals; ROCr would report them as leaked. */
void signals_close(void);

/* A signal of value 1 that raises no interrupt, or NULL. */
amd_signal_t *signals_create(void);

/* Whether it is one of gtrace's, left in a queue's slot from an earlier lap. */
bool signals_is_ours(uint64_t handle);

/* Starts to watch the signal in a launched operation's record, before the GPU can see it. */
void signals_borrow(struct operation *operation, const struct lane *lane);

/* The program has named the signal for work that is not being recorded, whose stamps must not be
 * taken for those of an earlier operation. */
void signals_disown(uint64_t handle);

/* Stops watching for an operation that was not submitted after all. False if it is too late. */
bool signals_return(struct operation *operation, uint64_t handle);

/* Settles a borrowing operation if it has finished, or in any case if `last`. */
bool signals_poll(struct operation *operation, bool last);

#endif
