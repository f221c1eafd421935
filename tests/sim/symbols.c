#include "tests/sim/symbols.h"

#include <elf.h>
#include <hsa/amd_hsa_kernel_code.h>
#include <inttypes.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "tests/sim/memory.h"
#include "tests/sim/util.h"

#define PAGE_BYTES UINT64_C(4096)
#define DESCRIPTOR_BYTES 64
#define DESCRIPTOR_SUFFIX ".kd"
#define CACHE_SLOTS 1021
/* The code object version whose ELF header has ABI version 0. */
#define FIRST_CODE_OBJECT_VERSION 2

static struct kernel_symbol cache[CACHE_SLOTS];
/* A tsearch tree of every name so far: a kernel in flight may outlive its place in the cache. */
static void *names;

static int compare_names(const void *a, const void *b)
{
    return strcmp(a, b);
}

static const char *intern(const char *text, size_t length)
{
    char *name = sim_allocated(strndup(text, length));
    char **kept = sim_allocated(tsearch(name, &names, compare_names));

    if (*kept != name)
        free(name);
    return *kept;
}

bool symbols_is_code_object(uint64_t address, uint64_t bytes)
{
    Elf64_Ehdr header;

    if (bytes < sizeof(header))
        return false;
    memcpy(&header, memory_at(address, sizeof(header)), sizeof(header));
    return memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 && header.e_machine == EM_AMDGPU;
}

/* ROCr's kernels start a page with an old-style header that has no version filled in. */
static bool is_rocr_kernel(uint64_t kernel_object)
{
    const amd_kernel_code_t *code = memory_at(kernel_object, DESCRIPTOR_BYTES);

    return kernel_object % PAGE_BYTES == 0 && code->amd_kernel_code_version_major == 0 &&
           code->kernel_code_entry_byte_offset == sizeof(*code);
}

/* The loader keeps the ELF header, at the start of a page before the kernels. */
static uint64_t find_image(uint64_t kernel_object)
{
    uint64_t first = memory_allocation_start(kernel_object);

    for (uint64_t page = kernel_object & ~(PAGE_BYTES - 1); page >= first; page -= PAGE_BYTES) {
        if (symbols_is_code_object(page, PAGE_BYTES))
            return page;
    }
    sim_die("the dispatched kernel %#" PRIx64 " is in no loaded code object", kernel_object);
}

/* Finds the table that an entry of the dynamic section points to. */
static const void *find_table(const Elf64_Ehdr *header, Elf64_Sxword tag)
{
    const char *image = (const char *)header;
    const Elf64_Phdr *segments = (const void *)(image + header->e_phoff);

    for (unsigned i = 0; i < header->e_phnum; i++) {
        if (segments[i].p_type != PT_DYNAMIC)
            continue;
        for (const Elf64_Dyn *entry = (const void *)(image + segments[i].p_vaddr);
             entry->d_tag != DT_NULL; entry++) {
            if (entry->d_tag == tag)
                return image + entry->d_un.d_ptr;
        }
    }
    sim_die("a loaded code object has no dynamic entry %" PRId64, tag);
}

static const char *find_descriptor_name(const Elf64_Ehdr *header, uint64_t offset)
{
    const Elf64_Sym *symbols = find_table(header, DT_SYMTAB);
    const char *strings = find_table(header, DT_STRTAB);
    const Elf64_Word *hash_table = find_table(header, DT_HASH);
    Elf64_Word symbol_count = hash_table[1];

    for (Elf64_Word i = 0; i < symbol_count; i++) {
        if (symbols[i].st_value != offset)
            continue;
        const char *name = strings + symbols[i].st_name;
        const char *suffix = strrchr(name, '.');
        if (suffix && strcmp(suffix, DESCRIPTOR_SUFFIX) == 0)
            return intern(name, suffix - name);
    }
    sim_die("a dispatch points at offset %#" PRIx64 " of a code object, where no kernel is",
            offset);
}

const struct kernel_symbol *symbols_find(uint64_t kernel_object)
{
    struct kernel_symbol *symbol = &cache[kernel_object / DESCRIPTOR_BYTES % CACHE_SLOTS];

    if (kernel_object && symbol->kernel_object == kernel_object)
        return symbol;
    *symbol = (struct kernel_symbol){0};
    /* ROCr's kernels come and go without a cache flush, so they are not remembered. */
    if (is_rocr_kernel(kernel_object))
        return symbol;

    uint64_t image = find_image(kernel_object);
    const Elf64_Ehdr *header = memory_at(image, kernel_object - image);
    symbol->kernel_object = kernel_object;
    symbol->name = find_descriptor_name(header, kernel_object - image);
    symbol->code_object_version = FIRST_CODE_OBJECT_VERSION + header->e_ident[EI_ABIVERSION];
    return symbol;
}

void symbols_flush_cache(void)
{
    memset(cache, 0, sizeof(cache));
}

void symbols_forget(void)
{
    symbols_flush_cache();
    names = NULL;
}
