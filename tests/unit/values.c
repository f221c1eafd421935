#include "proto/values.h"
#include "tests/unit/suite.h"

#define REFUSED UINT64_MAX

static const struct {
    bool (*read)(const char *, uint64_t *);
    const char *text;
    uint64_t expected;
} quantities[] = {
    {value_duration, "1.5s", 1500000000},
    {value_duration, " 500 MS\r\n", 500000000},
    {value_duration, "10us", 10000},
    {value_duration, "10\u00b5s", 10000},
    {value_duration, ".25", 250000000},
    {value_duration, "0", 0},
    {value_duration, "1h 30m", 5400000000000},
    {value_duration, "1m30", REFUSED},
    {value_duration, "1 2", REFUSED},
    {value_duration, "1,5s", REFUSED},
    {value_duration, "1.2.3s", REFUSED},
    {value_duration, "-1s", REFUSED},
    {value_duration, "s", REFUSED},
    {value_duration, "", REFUSED},
    {value_duration, "5 parsecs", REFUSED},
    {value_duration, "999999999d", REFUSED},
    {value_size, "2G", UINT64_C(2) << 30},
    {value_size, "2 gib", UINT64_C(2) << 30},
    {value_size, "0.5MB", 1 << 19},
    {value_size, "4096", 4096},
    {value_size, "1G 1M", REFUSED},
    {value_count, "10k", 10000},
    {value_count, "1.5M", 1500000},
    {value_count, "ten", REFUSED},
};

START_TEST(reads_quantities)
{
    uint64_t value = REFUSED;
    bool accepted = quantities[_i].read(quantities[_i].text, &value);

    ck_assert_uint_eq(value, quantities[_i].expected);
    ck_assert_int_eq(accepted, value != REFUSED);
}
END_TEST

START_TEST(reads_lists_and_switches)
{
    uint32_t families = 0;
    bool on = false;

    ck_assert(value_families(" HIP , kernels,", &families));
    ck_assert_uint_eq(families, 1U << FAMILY_HIP | 1U << FAMILY_KERNELS);
    ck_assert(value_families("All", &families) && families == ALL_FAMILIES);
    ck_assert(!value_families("hip,kernel", &families) && !value_families(",", &families));
    ck_assert(value_switch("Yes\r", &on) && on);
    ck_assert(value_switch("0", &on) && !on);
    ck_assert(!value_switch("yes,no", &on));
    ck_assert(value_globs_match("hipMem*, *gemm?", "sgemm2"));
    ck_assert(!value_globs_match("hipMem*, *gemm?", "sgemm"));
}
END_TEST

void add_value_tests(TCase *tests)
{
    tcase_add_loop_test(tests, reads_quantities, 0, LENGTH_OF(quantities));
    tcase_add_test(tests, reads_lists_and_switches);
}
