#include "tests/sim/barrier.h"

#include "tests/sim/memory.h"
#include "tests/sim/util.h"

#define DEPENDENCY_COUNT 5

const char *barrier_name(const union packet *packet)
{
    switch (packet_type(packet->barrier.header)) {
    case HSA_PACKET_TYPE_BARRIER_AND:
        return "and";
    case HSA_PACKET_TYPE_BARRIER_OR:
        return "or";
    case HSA_PACKET_TYPE_VENDOR_SPECIFIC:
        return packet->vendor.format == VENDOR_BARRIER_VALUE ? "value" : NULL;
    default:
        return NULL;
    }
}

static bool is_barrier_value(const union packet *packet)
{
    return packet_type(packet->barrier.header) == HSA_PACKET_TYPE_VENDOR_SPECIFIC;
}

bool barrier_has_dependencies(const union packet *packet)
{
    if (is_barrier_value(packet))
        return packet->vendor.signal.handle != 0;
    for (unsigned i = 0; i < DEPENDENCY_COUNT; i++) {
        if (packet->barrier.dep_signal[i].handle)
            return true;
    }
    return false;
}

static hsa_signal_value_t load_value(hsa_signal_t signal)
{
    return __atomic_load_n(&memory_signal(signal)->value, __ATOMIC_ACQUIRE);
}

static bool value_condition_holds(const union packet *packet)
{
    hsa_signal_value_t value = load_value(packet->vendor.signal) & packet->vendor.mask;

    switch (packet->vendor.condition) {
    case HSA_SIGNAL_CONDITION_EQ:
        return value == packet->vendor.value;
    case HSA_SIGNAL_CONDITION_NE:
        return value != packet->vendor.value;
    case HSA_SIGNAL_CONDITION_LT:
        return value < packet->vendor.value;
    case HSA_SIGNAL_CONDITION_GTE:
        return value >= packet->vendor.value;
    default:
        sim_die("a barrier-value packet has the unknown condition %u", packet->vendor.condition);
    }
}

bool barrier_poll(union packet *packet)
{
    if (is_barrier_value(packet))
        return !barrier_has_dependencies(packet) || value_condition_holds(packet);

    for (unsigned i = 0; i < DEPENDENCY_COUNT; i++) {
        hsa_signal_t *dependency = &packet->barrier.dep_signal[i];

        if (!dependency->handle || load_value(*dependency) != 0)
            continue;
        if (packet_type(packet->barrier.header) == HSA_PACKET_TYPE_BARRIER_OR)
            return true;
        dependency->handle = 0;
    }
    return !barrier_has_dependencies(packet);
}
