/* A made-up process: the arena that a kill left, and the frames that it would have sent. */
#ifndef GTRACE_TESTS_FUZZ_PLANT_H
#define GTRACE_TESTS_FUZZ_PLANT_H

#include "proto/reader.h"
#include "tests/fuzz/events.h"

struct plant {
    struct random random;
    int arena_fd;
    struct arena *arena; /* mapped until plant_kill */
    uint32_t chunk_count;
    uint32_t chunks_used;
    uint64_t last_serial;

    uint8_t *frames;
    size_t frames_size;

    /* Those of the streams come first. The rest, in progress or in flight, are in no frame. */
    struct row *rows;
    size_t row_count;
    size_t streamed_row_count;
};

/* Puts up to `records` in each of a few streams. With `uses_tsc` the rows' times are unknown. */
void plant_make(struct plant *plant, uint64_t seed, uint32_t records, bool uses_tsc);
void plant_kill(struct plant *plant);
void plant_free(struct plant *plant);

/* An empty arena, sealed as the shim's are. */
int plant_create_arena(uint32_t chunk_count);

#endif
