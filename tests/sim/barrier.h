/* Barrier packets: AND, OR and AMD's barrier-value. */
#ifndef SIMGPU_BARRIER_H
#define SIMGPU_BARRIER_H

#include <stdbool.h>

#include "tests/sim/packet.h"

/* "and", "or" or "value"; NULL if the packet is not a barrier. */
const char *barrier_name(const union packet *packet);

bool barrier_has_dependencies(const union packet *packet);

/* Whether the queue may go on. Dependencies that have been met are struck from the packet. */
bool barrier_poll(union packet *packet);

#endif
