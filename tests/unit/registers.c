#include "shim/hsa/registers.h"
#include "tests/unit/suite.h"

/* For a descriptor with 9 in the VGPR field and 5 in the SGPR field. */
static const struct {
    uint32_t generation;
    uint16_t properties;
    struct registers expected;
} gpus[] = {
    {0x906, 0, {40, 48}}, {0x90a, 0, {80, 48}},   {0x90c, 0, {40, 48}},
    {0x942, 0, {80, 48}}, {0x1030, 0, {40, 128}}, {0x1100, PROPERTY_WAVE32, {80, 128}},
};

START_TEST(counts_by_generation)
{
    uint32_t descriptor[16] = {[12] = 5 << 6 | 9, [14] = gpus[_i].properties};
    struct registers registers = registers_decode(descriptor, gpus[_i].generation);

    ck_assert_uint_eq(registers.vgprs, gpus[_i].expected.vgprs);
    ck_assert_uint_eq(registers.sgprs, gpus[_i].expected.sgprs);
}
END_TEST

void add_register_tests(TCase *tests)
{
    tcase_add_loop_test(tests, counts_by_generation, 0, LENGTH_OF(gpus));
}
