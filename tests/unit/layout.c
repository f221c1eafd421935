#include <stdlib.h>

#include "shim/hsa/layout.h"
#include "tests/unit/suite.h"

#define ABSENT (-1)

static const enum function probes[] = {
    FN_hsa_amd_memory_async_copy,
    FN_hsa_amd_memory_async_copy_on_engine,
    FN_hsa_amd_queue_intercept_create,
    FN_hsa_amd_svm_prefetch_async,
    FN_hsa_amd_spm_acquire,
    FN_hsa_amd_queue_cu_get_mask,
    FN_hsa_amd_vmem_map,
    FN_hsa_amd_queue_get_info,
    FN_hsa_amd_signal_wait_all,
};

static const struct {
    uint32_t major;
    uint32_t bytes;
    int slots[LENGTH_OF(probes)];
    bool newer;
} layouts[] = {
    {1, 400, {15, ABSENT, 35, 46, ABSENT, 47, ABSENT, ABSENT, ABSENT}, false}, /* 5.2 */
    {1, 424, {15, ABSENT, 35, 46, 47, 50, ABSENT, ABSENT, ABSENT}, false},     /* 5.5 */
    {1, 456, {15, 16, 37, 48, 49, 52, ABSENT, ABSENT, ABSENT}, false},         /* 5.6 */
    {2, 552, {15, 16, 37, 48, 49, 52, 59, ABSENT, ABSENT}, false},             /* 6.0 */
    {2, 560, {15, 16, 37, 48, 49, 52, 59, ABSENT, ABSENT}, false},             /* 6.1 */
    {2, 576, {15, 16, 37, 48, 49, 52, 59, 68, ABSENT}, false},                 /* 6.2 */
    {2, 584, {15, 16, 37, 48, 49, 52, 59, 68, ABSENT}, false},                 /* 6.3 */
    {2, 608, {15, 16, 37, 48, 49, 52, 59, 68, 71}, false},                     /* 7.0 */
    {2, 760, {15, 16, 37, 48, 49, 52, 59, 68, 71}, true},
};

static struct api_table *make_table(uint32_t major, uint32_t bytes)
{
    struct api_table *table = calloc(1, bytes);

    table->version = (struct table_version){.major = major, .bytes = bytes};
    return table;
}

START_TEST(finds_each_function_of_amd_ext)
{
    struct root_table root = {.amd = make_table(layouts[_i].major, layouts[_i].bytes)};

    for (int i = 0; i < LENGTH_OF(probes); i++) {
        void **slot = layout_find(&root, probes[i]);

        ck_assert_int_eq(slot ? slot - root.amd->slots : ABSENT, layouts[_i].slots[i]);
    }
    ck_assert_int_eq(layout_of_amd_is_newer(root.amd), layouts[_i].newer);
    ck_assert_ptr_null(layout_find(&root, FN_hsa_ext_image_create));
    free(root.amd);
}
END_TEST

START_TEST(leaves_an_unknown_layout_alone)
{
    struct root_table root = {.amd = _i ? make_table(1, 432) : make_table(3, 608)};

    ck_assert(!layout_of_amd_is_known(root.amd));
    ck_assert_ptr_null(layout_find(&root, FN_hsa_amd_coherency_get_type));
    free(root.amd);
}
END_TEST

void add_layout_tests(TCase *tests)
{
    tcase_add_loop_test(tests, finds_each_function_of_amd_ext, 0, LENGTH_OF(layouts));
    tcase_add_loop_test(tests, leaves_an_unknown_layout_alone, 0, 2);
}
