#include "cli/attach/misspelling.h"

#include <stdlib.h>
#include <string.h>

#include "cli/alloc.h"
#include "cli/nearest.h"
#include "cli/report.h"
#include "proto/values.h"

/* Stricter than for options, so that the names of kernels pass without comment. */
#define MOST_SLIPS 3
#define LEAST_LETTERS_PER_SLIP 4

static const char *const functions[] = {
#define CALL(result, name, ...) #name,
#define OWNER CALL
#define CHATTER CALL
#include "proto/api/all.def"
};

static void warn_if_near(const char *name)
{
    struct nearest nearest = {.typed = name};

    for (size_t i = 0; i < sizeof functions / sizeof *functions; i++)
        nearest_offer(&nearest, functions[i]);
    if (strcmp(name, nearest.word) != 0 && nearest.slips <= MOST_SLIPS &&
        nearest.slips * LEAST_LETTERS_PER_SLIP <= strlen(name))
        report("warning: no traced function is called %s; did you mean %s?", name, nearest.word);
}

void misspelling_warn(const char *globs)
{
    size_t length;

    for (const char *item; globs && (item = value_next_item(&globs, &length));) {
        char *glob = alloc_check(strndup(item, length));

        if (!strpbrk(glob, "*?[\\"))
            warn_if_near(glob);
        free(glob);
    }
}
