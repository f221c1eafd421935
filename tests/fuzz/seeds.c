/* seeds FOLDER: writes the fuzzers' first inputs to FOLDER/frames and FOLDER/arena. */
#include <err.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "proto/frame.h"
#include "tests/fuzz/image.h"

#define SEEDS 24

static void write_seed(const char *folder, const char *target, unsigned number,
                       const uint8_t *bytes, size_t size)
{
    char path[PATH_MAX];

    snprintf(path, sizeof path, "%s/%s/seed-%u", folder, target, number);

    FILE *file = fopen(path, "w");

    if (!file || fwrite(bytes, 1, size, file) != size || fclose(file) != 0)
        err(EXIT_FAILURE, "cannot write %s", path);
}

static void write_launcher_seed(const char *folder)
{
    Gtrace__Begin begin = GTRACE__BEGIN__INIT;
    Gtrace__Finish finish = GTRACE__FINISH__INIT;
    Gtrace__Request request = GTRACE__REQUEST__INIT;
    uint8_t frames[256];

    begin.protocol = PROTOCOL_VERSION;
    begin.token = "ffffffffffffffffffffffffffffffff";
    begin.name = begin.job = "name";
    begin.command = (ProtobufCBinaryData){sizeof "true", (uint8_t *)"true"};
    request.body_case = GTRACE__REQUEST__BODY_BEGIN;
    request.begin = &begin;

    size_t size = frame_pack(&request.base, frames);

    finish.has_exit_code = true;
    request.body_case = GTRACE__REQUEST__BODY_FINISH;
    request.finish = &finish;
    size += frame_pack(&request.base, frames + size);
    write_seed(folder, "frames", SEEDS, frames, size);
}

int main(int count, char **arguments)
{
    if (count != 2)
        errx(EXIT_FAILURE, "usage: seeds FOLDER");
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        struct plant plant;
        size_t size;

        plant_make(&plant, seed, 1 + seed / 3, seed % 2);

        uint8_t *image = image_take(&plant, &size);

        write_seed(arguments[1], "frames", seed, plant.frames, plant.frames_size);
        write_seed(arguments[1], "arena", seed, image, size);
        free(image);
        plant_free(&plant);
    }
    write_launcher_seed(arguments[1]);
    return EXIT_SUCCESS;
}
