#include "cli/doctor/probe/code_object.h"

#include <elf.h>
#include <stdalign.h>
#include <stdint.h>
#include <string.h>

#define OSABI_AMDGPU_HSA 64
#define ABI_CODE_OBJECT_V4 2
#define ANY_XNACK 0x100
#define ANY_SRAMECC 0x400

/* Instructions are fetched ahead, so compilers leave about this much after the last. */
#define CODE_WORDS 512

/* The words of a kernel descriptor that LLVM 19 sets for an empty kernel, and s_endpgm. */
struct family {
    uint32_t rsrc1;
    uint32_t rsrc2;
    uint32_t properties;
    uint32_t end_program;
};

static const struct family gfx8_9 = {0x00af0000, 0x88, 0x001, 0xbf810000};
static const struct family gfx94 = {0x00af0000, 0x80, 0x000, 0xbf810000};
static const struct family gfx10 = {0x60af0000, 0x88, 0x401, 0xbf810000};
static const struct family gfx11 = {0x60af0000, 0x80, 0x400, 0xbfb00000};
/* These must start a wave with 16 scalar registers set. */
static const struct family gfx11_padded = {0x60af0000, 0x9e, 0x400, 0xbfb00000};
static const struct family gfx12 = {0x600f0000, 0x80, 0x400, 0xbfb00000};

static const struct target {
    const char *arch;
    uint32_t elf_flags;
    const struct family *family;
} targets[] = {
    {"gfx803", 0x2a, &gfx8_9},
    {"gfx900", 0x2c | ANY_XNACK, &gfx8_9},
    {"gfx902", 0x2d | ANY_XNACK, &gfx8_9},
    {"gfx904", 0x2e | ANY_XNACK, &gfx8_9},
    {"gfx906", 0x2f | ANY_XNACK | ANY_SRAMECC, &gfx8_9},
    {"gfx908", 0x30 | ANY_XNACK | ANY_SRAMECC, &gfx8_9},
    {"gfx909", 0x31 | ANY_XNACK, &gfx8_9},
    {"gfx90a", 0x3f | ANY_XNACK | ANY_SRAMECC, &gfx8_9},
    {"gfx90c", 0x32 | ANY_XNACK, &gfx8_9},
    {"gfx940", 0x40 | ANY_XNACK | ANY_SRAMECC, &gfx94},
    {"gfx941", 0x4b | ANY_XNACK | ANY_SRAMECC, &gfx94},
    {"gfx942", 0x4c | ANY_XNACK | ANY_SRAMECC, &gfx94},
    {"gfx950", 0x4f | ANY_XNACK | ANY_SRAMECC, &gfx94},
    {"gfx1010", 0x33 | ANY_XNACK, &gfx10},
    {"gfx1011", 0x34 | ANY_XNACK, &gfx10},
    {"gfx1012", 0x35 | ANY_XNACK, &gfx10},
    {"gfx1013", 0x42 | ANY_XNACK, &gfx10},
    {"gfx1030", 0x36, &gfx10},
    {"gfx1031", 0x37, &gfx10},
    {"gfx1032", 0x38, &gfx10},
    {"gfx1033", 0x39, &gfx10},
    {"gfx1034", 0x3e, &gfx10},
    {"gfx1035", 0x3d, &gfx10},
    {"gfx1036", 0x45, &gfx10},
    {"gfx1100", 0x41, &gfx11_padded},
    {"gfx1101", 0x46, &gfx11},
    {"gfx1102", 0x47, &gfx11_padded},
    {"gfx1103", 0x44, &gfx11},
    {"gfx1150", 0x43, &gfx11},
    {"gfx1151", 0x4a, &gfx11},
    {"gfx1152", 0x55, &gfx11},
    {"gfx1200", 0x48, &gfx12},
    {"gfx1201", 0x4e, &gfx12},
};

struct descriptor {
    uint32_t memory_sizes[4];
    int64_t entry_offset;
    uint32_t reserved[5];
    uint32_t rsrc3;
    uint32_t rsrc1;
    uint32_t rsrc2;
    uint32_t properties;
    uint32_t reserved_end;
};

struct strings {
    char none[1];
    char dynsym[sizeof ".dynsym"];
    char hash[sizeof ".hash"];
    char dynstr[sizeof ".dynstr"];
    char rodata[sizeof ".rodata"];
    char dynamic[sizeof ".dynamic"];
    char text[sizeof ".text"];
    char symtab[sizeof ".symtab"];
    char strtab[sizeof ".strtab"];
    char shstrtab[sizeof ".shstrtab"];
    char kernel[sizeof CODE_OBJECT_KERNEL];
    char descriptor[sizeof CODE_OBJECT_KERNEL ".kd"];
};

enum { DYNSYM = 1, HASH, DYNSTR, RODATA, DYNAMIC, TEXT, SYMTAB, STRTAB, SHSTRTAB, SECTION_COUNT };
enum { KERNEL_SYMBOL = 1, DESCRIPTOR_SYMBOL, SYMBOL_COUNT };

/* An offset in the file is also an address. */
/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): this is the file's layout */
struct image {
    Elf64_Ehdr header;
    Elf64_Phdr segments[3];
    Elf64_Sym symbols[SYMBOL_COUNT];
    Elf64_Word hash[3 + SYMBOL_COUNT];
    struct strings strings;
    alignas(64) struct descriptor descriptor;
    Elf64_Dyn dynamic[6];
    alignas(4096) uint32_t code[CODE_WORDS];
    /* ROCr reads these, which are not loaded. */
    Elf64_Sym full_symbols[SYMBOL_COUNT];
    struct strings symbol_names;
    struct strings section_names;
    Elf64_Shdr sections[SECTION_COUNT];
};

#define AT(member) offsetof(struct image, member)
#define SIZE(member) sizeof(((struct image *)NULL)->member)
#define NAME(member) offsetof(struct strings, member)
#define SEGMENT(type, flags, start, size, alignment)                                               \
    {                                                                                              \
        type, flags, start, start, start, size, size, alignment                                    \
    }
#define SECTION(name, type, flags, member)                                                         \
    NAME(name), type, SHF_ALLOC | (flags), AT(member), AT(member), SIZE(member)
#define UNLOADED(name, type, member) NAME(name), type, 0, 0, AT(member), SIZE(member)

static struct image image = {
    .header = {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT,
                           OSABI_AMDGPU_HSA, ABI_CODE_OBJECT_V4},
               .e_type = ET_DYN,
               .e_machine = EM_AMDGPU,
               .e_version = EV_CURRENT,
               .e_phoff = AT(segments),
               .e_shoff = AT(sections),
               .e_ehsize = sizeof(Elf64_Ehdr),
               .e_phentsize = sizeof(Elf64_Phdr),
               .e_phnum = SIZE(segments) / sizeof(Elf64_Phdr),
               .e_shentsize = sizeof(Elf64_Shdr),
               .e_shnum = SECTION_COUNT,
               .e_shstrndx = SHSTRTAB},
    .segments = {SEGMENT(PT_LOAD, PF_R, 0, AT(dynamic) + SIZE(dynamic), 4096),
                 SEGMENT(PT_LOAD, PF_R | PF_X, AT(code), SIZE(code), 4096),
                 SEGMENT(PT_DYNAMIC, PF_R, AT(dynamic), SIZE(dynamic), 8)},
    .symbols = {[KERNEL_SYMBOL] = {NAME(kernel), ELF64_ST_INFO(STB_GLOBAL, STT_FUNC), STV_PROTECTED,
                                   TEXT, AT(code), sizeof(uint32_t)},
                [DESCRIPTOR_SYMBOL] = {NAME(descriptor), ELF64_ST_INFO(STB_GLOBAL, STT_OBJECT),
                                       STV_PROTECTED, RODATA, AT(descriptor), SIZE(descriptor)}},
    /* One bucket, whose chain has both symbols. */
    .hash = {1, SYMBOL_COUNT, KERNEL_SYMBOL, STN_UNDEF, DESCRIPTOR_SYMBOL, STN_UNDEF},
    .strings = {"", ".dynsym", ".hash", ".dynstr", ".rodata", ".dynamic", ".text", ".symtab",
                ".strtab", ".shstrtab", CODE_OBJECT_KERNEL, CODE_OBJECT_KERNEL ".kd"},
    .descriptor = {.entry_offset = AT(code) - AT(descriptor)},
    .dynamic = {{DT_SYMTAB, {AT(symbols)}},
                {DT_SYMENT, {sizeof(Elf64_Sym)}},
                {DT_STRTAB, {AT(strings)}},
                {DT_STRSZ, {SIZE(strings)}},
                {DT_HASH, {AT(hash)}},
                {DT_NULL, {0}}},
    .sections = {
        [DYNSYM] = {SECTION(dynsym, SHT_DYNSYM, 0, symbols), DYNSTR, 1, 8, sizeof(Elf64_Sym)},
        [HASH] = {SECTION(hash, SHT_HASH, 0, hash), DYNSYM, 0, 4, sizeof(Elf64_Word)},
        [DYNSTR] = {SECTION(dynstr, SHT_STRTAB, 0, strings), 0, 0, 1, 0},
        [RODATA] = {SECTION(rodata, SHT_PROGBITS, 0, descriptor), 0, 0, 64, 0},
        [DYNAMIC] = {SECTION(dynamic, SHT_DYNAMIC, 0, dynamic), DYNSTR, 0, 8, sizeof(Elf64_Dyn)},
        [TEXT] = {SECTION(text, SHT_PROGBITS, SHF_EXECINSTR, code), 0, 0, 256, 0},
        [SYMTAB] = {UNLOADED(symtab, SHT_SYMTAB, full_symbols), STRTAB, 1, 8, sizeof(Elf64_Sym)},
        [STRTAB] = {UNLOADED(strtab, SHT_STRTAB, symbol_names), 0, 0, 1, 0},
        [SHSTRTAB] = {UNLOADED(shstrtab, SHT_STRTAB, section_names), 0, 0, 1, 0},
    }};

const void *code_object_build(const char *arch, size_t *size)
{
    for (size_t i = 0; i < sizeof targets / sizeof *targets; i++) {
        const struct family *family = targets[i].family;

        if (strcmp(arch, targets[i].arch) != 0)
            continue;
        memcpy(image.full_symbols, image.symbols, sizeof image.symbols);
        image.symbol_names = image.section_names = image.strings;
        image.header.e_flags = targets[i].elf_flags;
        image.descriptor.rsrc1 = family->rsrc1;
        image.descriptor.rsrc2 = family->rsrc2;
        image.descriptor.properties = family->properties;
        for (int word = 0; word < CODE_WORDS; word++)
            image.code[word] = family->end_program;
        *size = AT(sections) + SIZE(sections);
        return &image;
    }
    return NULL;
}
