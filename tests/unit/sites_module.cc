// A library whose calls say where they return to, and which line made them.
#include <mutex>

#include "tests/unit/sites_module.h"

static planted_site planted;

struct probe {
    __attribute__((noinline)) void lock()
    {
        planted.address = __builtin_return_address(0);
    }

    void unlock()
    {
    }
};

static probe the_probe;

namespace store
{
std::mutex shelves[4];

template <typename T> __attribute__((always_inline)) inline void put(T)
{
    std::lock_guard<probe> guard((planted.line = __LINE__, the_probe));
}

__attribute__((noinline)) static void take(int, const char *)
{
    planted.line = __LINE__ + 1;
    the_probe.lock();
    // Keeps that call from becoming a jump.
    asm volatile("");
}
} // namespace store

planted_site plant_call()
{
    store::take(planted.line, nullptr);
    return planted;
}

planted_site plant_guard()
{
    store::put(1.0f);
    return planted;
}

planted_site plant_first_shelf()
{
    return {&store::shelves[0], 0};
}

planted_site plant_third_shelf()
{
    return {&store::shelves[2], 0};
}

#define TEN(text) text text text text text text text text text text

planted_site long_named() asm("x" TEN(TEN(TEN("\xc3\xa9"))));

__attribute__((noinline)) planted_site long_named()
{
    the_probe.lock();
    return planted;
}

planted_site plant_long_name()
{
    return long_named();
}
