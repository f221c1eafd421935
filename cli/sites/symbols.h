/* A module's functions and variables, by address. */
#ifndef GTRACE_CLI_SITES_SYMBOLS_H
#define GTRACE_CLI_SITES_SYMBOLS_H

#include <libelf.h>
#include <stdbool.h>
#include <stdint.h>

#include "cli/sites/extents.h"

/* Empty when zeroed. */
struct symbols {
    struct extents functions;
    struct extents variables;
};

struct symbol {
    const char *name; /* lasts as long as its file */
    uint64_t start;
};

/* Reads the fullest table of the two files, either of which may be NULL. */
void symbols_read(struct symbols *symbols, Elf *module, Elf *debug);

/* `kind` is the functions or the variables. */
bool symbols_find(const struct extents *kind, uint64_t address, struct symbol *symbol);

void symbols_free(struct symbols *symbols);

#endif
