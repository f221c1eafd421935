#include "cli/sites/source.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <elfutils/libdwelf.h>
#include <fnmatch.h>
#include <stdlib.h>

#include "cli/alloc.h"
#include "cli/sites/extents.h"
#include "cli/sites/files.h"

#define MAX_FRAMES 256

struct unit {
    Dwarf_Die die;
    bool indexed;
    struct extents functions; /* owned by offsets of DIEs */
};

struct source_map {
    Dwarf *dwarf;
    Elf *shared_file; /* what dwz has moved out of several modules */
    Dwarf *shared;
    struct unit *units;
    size_t unit_count;
    struct extents code; /* owned by indices of units */
};

static void add_ranges(struct extents *extents, Dwarf_Die *die, uint64_t owner)
{
    Dwarf_Addr base;
    Dwarf_Addr start;
    Dwarf_Addr end;

    for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;) {
        /* Linkers leave discarded functions at 0 or 1. */
        if (start > 1)
            extents_add(extents, (struct extent){.start = start, .end = end, .owner = owner});
    }
}

/* libdw's own lookup needs .debug_aranges, which clang does not write. */
static void index_units(struct source_map *map)
{
    size_t capacity = 0;
    Dwarf_Die die;

    for (Dwarf_CU *unit = NULL;
         dwarf_get_units(map->dwarf, unit, &unit, NULL, NULL, &die, NULL) == 0;) {
        if (map->unit_count == capacity) {
            capacity = 2 * capacity + 1;
            map->units = alloc_check(reallocarray(map->units, capacity, sizeof *map->units));
        }
        add_ranges(&map->code, &die, map->unit_count);
        map->units[map->unit_count++] = (struct unit){.die = die};
    }
    extents_sort(&map->code);
}

/* Left to itself, libdw would open that file whatever its kind and build id. */
static bool attach_shared(struct source_map *map)
{
    const char *path;
    const void *bytes;
    ssize_t length = dwelf_dwarf_gnu_debugaltlink(map->dwarf, &path, &bytes);

    if (length <= 0)
        return length == 0;

    struct build_id id = {bytes, (size_t)length};

    if (!(map->shared_file = files_open_by_id(FILES_DEBUG_ROOT, id)) &&
        !(map->shared_file = files_open(path, id)))
        return false;
    map->shared = dwarf_begin_elf(map->shared_file, DWARF_C_READ, NULL);
    dwarf_setalt(map->dwarf, map->shared);
    return map->shared != NULL;
}

struct source_map *source_open(Elf *elf)
{
    struct source_map *map = alloc_check(calloc(1, sizeof *map));

    if (!elf || !(map->dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL)) || !attach_shared(map)) {
        source_close(map);
        return NULL;
    }
    index_units(map);
    return map;
}

static int index_function(Dwarf_Die *function, void *functions)
{
    add_ranges(functions, function, dwarf_dieoffset(function));
    return DWARF_CB_OK;
}

static bool find_function(struct source_map *map, struct unit *unit, uint64_t address,
                          Dwarf_Die *function)
{
    if (!unit->indexed) {
        dwarf_getfuncs(&unit->die, index_function, &unit->functions, 0);
        extents_sort(&unit->functions);
        unit->indexed = true;
    }

    const struct extent *extent = extents_find(&unit->functions, address);

    return extent && dwarf_offdie(map->dwarf, extent->owner, function);
}

static bool enter_scope(Dwarf_Die *scope, uint64_t address)
{
    for (int status = dwarf_child(scope, scope); status == 0;
         status = dwarf_siblingof(scope, scope)) {
        if (dwarf_haspc(scope, address) > 0)
            return true;
    }
    return false;
}

/* The function that holds the address, and then each that is inlined into the one before. */
static size_t find_frames(struct source_map *map, struct unit *unit, uint64_t address,
                          Dwarf_Die frames[MAX_FRAMES])
{
    size_t count = 0;
    Dwarf_Die scope;

    if (!find_function(map, unit, address, &scope))
        return 0;
    frames[count++] = scope;
    while (count < MAX_FRAMES && enter_scope(&scope, address)) {
        if (dwarf_tag(&scope) == DW_TAG_inlined_subroutine)
            frames[count++] = scope;
    }
    return count;
}

static bool is_system_header(const char *file)
{
    static const char *const patterns[] = {
        "/usr/include/*",  "/usr/local/include/*", "/usr/lib*/include/*",
        "*/include/c++/*", "*/include/*/c++/*",    "/opt/rocm*/include/*",
    };

    for (size_t i = 0; i < sizeof patterns / sizeof *patterns; i++) {
        if (fnmatch(patterns[i], file, 0) == 0)
            return true;
    }
    return false;
}

/* Moves `line` to where an inlined function was called. */
static bool move_to_caller(struct unit *unit, Dwarf_Die *inlined, struct source_line *line)
{
    Dwarf_Attribute attribute;
    Dwarf_Files *files;
    Dwarf_Word file;

    return dwarf_getsrcfiles(&unit->die, &files, NULL) == 0 &&
           dwarf_formudata(dwarf_attr(inlined, DW_AT_call_file, &attribute), &file) == 0 &&
           dwarf_formudata(dwarf_attr(inlined, DW_AT_call_line, &attribute), &line->number) == 0 &&
           (line->file = dwarf_filesrc(files, file, NULL, NULL));
}

static const char *name_of(Dwarf_Die *function)
{
    Dwarf_Attribute attribute;
    const char *mangled =
        dwarf_formstring(dwarf_attr_integrate(function, DW_AT_linkage_name, &attribute));

    /* In C, a linkage name is an internal alias. */
    return mangled && fnmatch("_Z*", mangled, 0) == 0 ? mangled : dwarf_diename(function);
}

bool source_find(struct source_map *map, uint64_t address, struct source_line *line)
{
    const struct extent *extent = extents_find(&map->code, address);

    if (!extent)
        return false;

    struct unit *unit = &map->units[extent->owner];
    Dwarf_Line *row = dwarf_getsrc_die(&unit->die, address);
    Dwarf_Die frames[MAX_FRAMES];
    size_t count = find_frames(map, unit, address, frames);
    int number;

    if (dwarf_lineno(row, &number) < 0 || !(line->file = dwarf_linesrc(row, NULL, NULL)))
        return false;
    line->number = (unsigned)number;
    /* Line 0 marks code that the compiler merged from several lines. */
    while (count > 1 && (line->number == 0 || is_system_header(line->file))) {
        if (!move_to_caller(unit, &frames[--count], line))
            return false;
    }
    line->function = count > 0 ? name_of(&frames[count - 1]) : NULL;
    line->inlined = count > 1;
    return line->number != 0;
}

void source_close(struct source_map *map)
{
    if (!map)
        return;
    for (size_t i = 0; i < map->unit_count; i++)
        extents_free(&map->units[i].functions);
    free(map->units);
    extents_free(&map->code);
    dwarf_end(map->dwarf);
    dwarf_end(map->shared);
    elf_end(map->shared_file);
    free(map);
}
