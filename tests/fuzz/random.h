/* Random numbers that depend on the seed alone, so that a failure can be repeated anywhere. */
#ifndef GTRACE_TESTS_FUZZ_RANDOM_H
#define GTRACE_TESTS_FUZZ_RANDOM_H

#include <stdint.h>

struct random {
    uint64_t state; /* the seed, at first */
};

/* SplitMix64. */
static inline uint64_t random_word(struct random *random)
{
    uint64_t word = random->state += 0x9e3779b97f4a7c15;

    word = (word ^ word >> 30) * 0xbf58476d1ce4e5b9;
    word = (word ^ word >> 27) * 0x94d049bb133111eb;
    return word ^ word >> 31;
}

static inline uint32_t random_below(struct random *random, uint64_t limit)
{
    return (uint32_t)(random_word(random) % limit);
}

#endif
