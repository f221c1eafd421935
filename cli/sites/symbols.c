#include "cli/sites/symbols.h"

#include <gelf.h>
#include <string.h>

static void add(struct symbols *symbols, const GElf_Sym *symbol, const char *name)
{
    struct extent extent = {
        .start = symbol->st_value,
        .end = symbol->st_value + symbol->st_size,
        .owner = (uintptr_t)name,
        /* Of aliases, `malloc` reads better than `__libc_malloc`. */
        .rank = strspn(name, "_"),
    };

    switch (GELF_ST_TYPE(symbol->st_info)) {
    case STT_FUNC:
    case STT_GNU_IFUNC:
        extents_add(&symbols->functions, extent);
        break;
    case STT_OBJECT:
        extents_add(&symbols->variables, extent);
        break;
    default:
        break;
    }
}

static bool read_table(struct symbols *symbols, Elf *elf, GElf_Word type)
{
    for (Elf_Scn *section = NULL; elf && (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        GElf_Sym symbol;

        if (!gelf_getshdr(section, &header) || header.sh_type != type)
            continue;

        Elf_Data *table = elf_getdata(section, NULL);

        for (int i = 0; gelf_getsym(table, i, &symbol); i++) {
            const char *name = elf_strptr(elf, header.sh_link, symbol.st_name);

            if (name && *name && symbol.st_shndx != SHN_UNDEF && symbol.st_size > 0)
                add(symbols, &symbol, name);
        }
        return true;
    }
    return false;
}

void symbols_read(struct symbols *symbols, Elf *module, Elf *debug)
{
    if (!read_table(symbols, debug, SHT_SYMTAB) && !read_table(symbols, module, SHT_SYMTAB))
        read_table(symbols, module, SHT_DYNSYM);
    extents_sort(&symbols->functions);
    extents_sort(&symbols->variables);
}

bool symbols_find(const struct extents *kind, uint64_t address, struct symbol *symbol)
{
    const struct extent *extent = extents_find(kind, address);

    if (extent)
        *symbol = (struct symbol){(const char *)(uintptr_t)extent->owner, extent->start};
    return extent != NULL;
}

void symbols_free(struct symbols *symbols)
{
    extents_free(&symbols->functions);
    extents_free(&symbols->variables);
}
