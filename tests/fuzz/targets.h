/* What is fuzzed. Each gives any bytes to the daemon, and aborts if they do it harm. */
#ifndef GTRACE_TESTS_FUZZ_TARGETS_H
#define GTRACE_TESTS_FUZZ_TARGETS_H

#include <stddef.h>
#include <stdint.h>

/* The bytes are all that a client sends. */
void target_frames(const uint8_t *bytes, size_t size);

/* The bytes are an image of the arena of a process that died before it sent a frame. */
void target_arena(const uint8_t *bytes, size_t size);

#endif
