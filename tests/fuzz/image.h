/*
 * An arena in a few kilobytes, for mutating: a list of patches to an empty one. Any bytes are an
 * image. The end of a patch that does not fit is left off.
 */
#ifndef GTRACE_TESTS_FUZZ_IMAGE_H
#define GTRACE_TESTS_FUZZ_IMAGE_H

#include "tests/fuzz/plant.h"

/* The image of a plant of up to a few dozen records a stream, for the caller to free. */
uint8_t *image_take(const struct plant *plant, size_t *size);

/* Returns the descriptor of a new arena. */
int image_restore(const uint8_t *image, size_t size);

#endif
