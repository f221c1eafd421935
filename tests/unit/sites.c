#include <dlfcn.h>
#include <fnmatch.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <unistr.h>

#include "cli/alloc.h"
#include "cli/sites/files.h"
#include "cli/sites/resolver.h"
#include "proto/frame.h"
#include "tests/unit/sites_module.h"
#include "tests/unit/suite.h"

/* What local.mk links the modules with. */
static uint8_t build_id[] = {0x67, 0x74, 0x72, 0x61, 0x63, 0x65, 0x00, 0x01};

struct planted {
    Gtrace__Site site;
    int line;
};

static char *beside_tests(const char *name)
{
    static char path[4096];
    char *program = realpath("/proc/self/exe", NULL);

    snprintf(path, sizeof path, "%.*ssites/%s", (int)(basename(program) - program), program, name);
    free(program);
    return path;
}

static void set_path(Gtrace__Site *site, char *path)
{
    site->path = (ProtobufCBinaryData){strlen(path), (uint8_t *)path};
}

static struct planted plant(const char *module, const char *function)
{
    struct planted planted = {.site = GTRACE__SITE__INIT};
    char *path = beside_tests(module);
    void *library = dlopen(path, RTLD_NOW);
    Dl_info where;

    ck_assert_msg(library, "%s", dlerror());

    struct planted_site site = ((struct planted_site(*)(void))dlsym(library, function))();

    ck_assert(dladdr(site.address, &where));
    set_path(&planted.site, path);
    planted.site.build_id = (ProtobufCBinaryData){sizeof build_id, build_id};
    planted.site.address = (uintptr_t)site.address - (uintptr_t)where.dli_fbase;
    planted.site.is_data = strstr(function, "shelf") != NULL;
    planted.line = site.line;
    return planted;
}

static char *describe(const Gtrace__Site *site)
{
    struct resolver *resolver = resolver_new();
    char *text = resolver_describe(resolver, site);

    resolver_free(resolver);
    return text;
}

static const char *const with_lines[] = {"full.so", "linked.so", "clang.so"};

static void assert_line(const char *module, const char *function, const char *name)
{
    struct planted planted = plant(module, function);
    char *expected = alloc_printf("%s (sites_module.cc:%d)", name, planted.line);
    char *text = describe(&planted.site);

    ck_assert_pstr_eq(text, expected);
    free(text);
    free(expected);
}

START_TEST(gives_the_line_of_the_call)
{
    assert_line(with_lines[_i], "plant_call", "store::take");
}
END_TEST

START_TEST(looks_through_system_headers)
{
    assert_line(with_lines[_i], "plant_guard", "store::put<float>");
}
END_TEST

/* A module, a function of it, and a pattern for the text. */
static const char *const without_lines[][3] = {
    {"symbols.so", "plant_call", "store::take+0x[0-9a-f]*"},
    {"stripped.so", "plant_guard", "plant_guard+0x[0-9a-f]*"},
    {"stripped.so", "plant_call", "nothing"},
    {"full.so", "plant_first_shelf", "store::shelves"},
    {"stripped.so", "plant_third_shelf", "store::shelves+0x50"},
};

START_TEST(falls_back_on_symbols)
{
    struct planted planted = plant(without_lines[_i][0], without_lines[_i][1]);
    char *text = describe(&planted.site);
    const char *shown = text ? text : "nothing";

    ck_assert_msg(fnmatch(without_lines[_i][2], shown, 0) == 0, "got %s", shown);
    free(text);
}
END_TEST

START_TEST(cuts_a_long_name_and_keeps_its_line)
{
    struct planted planted = plant("full.so", "plant_long_name");
    char *text = describe(&planted.site);

    ck_assert_uint_le(strlen(text), LABEL_MAX_BYTES);
    ck_assert_ptr_null(u8_check((uint8_t *)text, strlen(text)));
    ck_assert_ptr_nonnull(strstr(text, " (sites_module.cc:"));
    free(text);
}
END_TEST

START_TEST(refuses_another_build)
{
    struct resolver *resolver = resolver_new();
    struct planted planted = plant("full.so", "plant_call");

    free(resolver_describe(resolver, &planted.site));
    planted.site.build_id = (ProtobufCBinaryData){sizeof build_id, (uint8_t *)"another!"};
    ck_assert_ptr_null(resolver_describe(resolver, &planted.site));
    planted.site.build_id = (ProtobufCBinaryData){0};
    ck_assert_ptr_null(resolver_describe(resolver, &planted.site));
    resolver_free(resolver);
}
END_TEST

START_TEST(refuses_what_is_no_module)
{
    struct planted planted = plant("full.so", "plant_call");
    char *fifo = alloc_printf("%s.%d", beside_tests("fifo"), getpid());
    char *const paths[] = {fifo, "", "/", "/dev/zero", "/proc/self/status", "/no/such/file"};

    ck_assert_int_eq(mkfifo(fifo, 0600), 0);
    for (int i = 0; i < LENGTH_OF(paths); i++) {
        set_path(&planted.site, paths[i]);
        ck_assert_ptr_null(describe(&planted.site));
    }
    unlink(fifo);
    free(fifo);
}
END_TEST

START_TEST(finds_a_debug_file_by_build_id)
{
    Elf *elf = files_open_by_id(beside_tests(""), (struct build_id){build_id, sizeof build_id});

    ck_assert_ptr_nonnull(elf);
    elf_end(elf);
}
END_TEST

void add_site_tests(TCase *tests)
{
    bool has_clang = access(beside_tests("clang.so"), R_OK) == 0;
    int modules = LENGTH_OF(with_lines) - !has_clang;

    tcase_add_loop_test(tests, gives_the_line_of_the_call, 0, modules);
    tcase_add_loop_test(tests, looks_through_system_headers, 0, modules);
    tcase_add_loop_test(tests, falls_back_on_symbols, 0, LENGTH_OF(without_lines));
    tcase_add_test(tests, cuts_a_long_name_and_keeps_its_line);
    tcase_add_test(tests, refuses_another_build);
    tcase_add_test(tests, refuses_what_is_no_module);
    tcase_add_test(tests, finds_a_debug_file_by_build_id);
}
