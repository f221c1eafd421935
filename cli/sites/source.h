/* From an instruction to the line of source that a person would blame for it, through DWARF. */
#ifndef GTRACE_CLI_SITES_SOURCE_H
#define GTRACE_CLI_SITES_SOURCE_H

#include <libelf.h>
#include <stdbool.h>
#include <stdint.h>

struct source_map;

/* The strings last as long as the map. */
struct source_line {
    const char *function; /* mangled where that is recorded; may be NULL */
    bool inlined;
    const char *file;
    uint64_t number;
};

/* NULL if there is no file, or it has no debug information. The file must outlast the map. */
struct source_map *source_open(Elf *elf);

/* Of inlined frames, takes the innermost that is not in a system header, or else the outermost. */
bool source_find(struct source_map *map, uint64_t address, struct source_line *line);

void source_close(struct source_map *map);

#endif
