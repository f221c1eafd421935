#include "cli/sites/resolver.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistr.h>

#include "cli/alloc.h"
#include "cli/sites/files.h"
#include "cli/sites/source.h"
#include "cli/sites/symbols.h"
#include "common/demangler.h"
#include "proto/frame.h"

/* A long function's name is cut, so that its file and line are not. */
#define FILE_MAX_BYTES 255
#define NAME_MAX_BYTES (LABEL_MAX_BYTES - FILE_MAX_BYTES - (int)sizeof " (:18446744073709551615)")

struct module {
    struct module *next;
    char *path;
    Elf *elf;
    Elf *debug;
    struct symbols symbols;
    struct source_map *source;
    size_t id_length;
    uint8_t id[];
};

struct resolver {
    struct module *modules;
};

struct resolver *resolver_new(void)
{
    return alloc_check(calloc(1, sizeof(struct resolver)));
}

static struct module *open_module(const char *path, struct build_id id)
{
    struct module *module = alloc_check(calloc(1, sizeof *module + id.length));

    module->path = alloc_string(path);
    module->id_length = id.length;
    memcpy(module->id, id.bytes, id.length);
    module->elf = files_open(path, id);
    module->source = source_open(module->elf);
    if (!module->source) {
        module->debug = files_open_by_id(FILES_DEBUG_ROOT, id);
        if (!module->debug && module->elf)
            module->debug = files_open_linked(FILES_DEBUG_ROOT, module->elf, path, id);
        module->source = source_open(module->debug);
    }
    symbols_read(&module->symbols, module->elf, module->debug);
    return module;
}

/* protobuf-c has NULL for no bytes. */
static const uint8_t *bytes_of(ProtobufCBinaryData field)
{
    return field.len > 0 ? field.data : (const uint8_t *)"";
}

static struct module *find_module(struct resolver *resolver, const Gtrace__Site *site)
{
    char *path = alloc_check(strndup((const char *)bytes_of(site->path), site->path.len));
    struct build_id id = {bytes_of(site->build_id), site->build_id.len};
    struct module *module = resolver->modules;

    while (module && (strcmp(module->path, path) != 0 || module->id_length != id.length ||
                      memcmp(module->id, id.bytes, id.length) != 0))
        module = module->next;
    if (!module) {
        module = open_module(path, id);
        module->next = resolver->modules;
        resolver->modules = module;
    }
    free(path);
    return module;
}

static char *readable(const char *symbol)
{
    /* A version may follow the name. */
    char *stem = alloc_check(strndup(symbol, strcspn(symbol, "@")));
    char *name = alloc_printf("%.*s", NAME_MAX_BYTES, demangler_run(stem, DEMANGLER_NAME));

    free(stem);
    return name;
}

static char *describe_line(const struct source_line *line, const char *symbol)
{
    /* GCC records no mangled name for a function that is local to its file. */
    bool symbol_is_better =
        symbol && (!line->function || (!line->inlined && strncmp(symbol, "_Z", 2) == 0));

    if (!symbol_is_better && !line->function)
        return NULL;

    char *function = readable(symbol_is_better ? symbol : line->function);
    char *text = alloc_printf("%s (%.*s:%" PRIu64 ")", function, FILE_MAX_BYTES,
                              basename(line->file), line->number);

    free(function);
    return text;
}

static char *describe_offset(const struct symbol *symbol, uint64_t address)
{
    char *name = readable(symbol->name);

    if (address == symbol->start)
        return name;

    char *text = alloc_printf("%s+0x%" PRIx64, name, address - symbol->start);

    free(name);
    return text;
}

static char *describe_call(struct module *module, uint64_t return_address)
{
    /* The next instruction may belong to another line, or another function. */
    uint64_t call = return_address - 1;
    struct symbol symbol = {0};
    bool has_symbol = symbols_find(&module->symbols.functions, call, &symbol);
    struct source_line line;
    char *text = NULL;

    if (module->source && source_find(module->source, call, &line))
        text = describe_line(&line, symbol.name);
    return text || !has_symbol ? text : describe_offset(&symbol, return_address);
}

static char *describe_data(struct module *module, uint64_t address)
{
    struct symbol symbol;

    if (!symbols_find(&module->symbols.variables, address, &symbol))
        return NULL;
    return describe_offset(&symbol, address);
}

char *resolver_describe(struct resolver *resolver, const Gtrace__Site *site)
{
    struct module *module = find_module(resolver, site);
    char *text =
        site->is_data ? describe_data(module, site->address) : describe_call(module, site->address);

    for (uint8_t *bad = (uint8_t *)text; bad && (bad = (uint8_t *)u8_check(bad, u8_strlen(bad)));)
        *bad = '?';
    return text;
}

void resolver_free(struct resolver *resolver)
{
    if (!resolver)
        return;
    while (resolver->modules) {
        struct module *module = resolver->modules;

        resolver->modules = module->next;
        source_close(module->source);
        symbols_free(&module->symbols);
        elf_end(module->debug);
        elf_end(module->elf);
        free(module->path);
        free(module);
    }
    free(resolver);
}
