/* Appends to the arena's names: the frames that begin every connection. */
#ifndef GTRACE_SHIM_NAMES_H
#define GTRACE_SHIM_NAMES_H

#include <stdbool.h>

#include "proto/gtrace.pb-c.h"

/* Writes the Hello. */
void names_open(void);

/* These give the message its number. They fail when the arena has no room for it. */
bool names_add_gpu(Gtrace__Gpu *gpu);
bool names_add_symbol(Gtrace__Symbol *symbol);
bool names_add_module(Gtrace__Module *module);

#endif
