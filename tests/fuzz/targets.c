#include "tests/fuzz/targets.h"

#include <unistd.h>

#include "tests/fuzz/image.h"
#include "tests/fuzz/rig.h"

static void play(const uint8_t *bytes, size_t size, int arena_fd)
{
    rig_connect();
    rig_send(bytes, size, arena_fd);
    rig_hang_up();
    rig_read_views();
}

void target_frames(const uint8_t *bytes, size_t size)
{
    play(bytes, size, RIG_NO_ARENA);
}

void target_arena(const uint8_t *bytes, size_t size)
{
    int fd = image_restore(bytes, size);

    /* A descriptor cannot travel without a byte. */
    play((const uint8_t[]){0}, 1, fd);
    close(fd);
}
