#include "daemon/ingest/calibration.h"
#include "tests/unit/suite.h"

#define assert_near(value, expected) ck_assert_double_eq_tol((double)(value), expected, 1.5)

START_TEST(follows_a_clock_that_changes_its_rate)
{
    struct process_clock clock = {.uses_tsc = true, .birth = {1000, 500}};

    calibration_add((struct clock_pair){3000, 1500});
    calibration_add((struct clock_pair){7000, 2500});
    assert_near(calibration_convert(&clock, 5000), 2000);
    assert_near(calibration_convert(&clock, 3000), 1500);
    /* Before the daemon's first sample, and before the process's own. */
    assert_near(calibration_convert(&clock, 2000), 1000);
    assert_near(calibration_convert(&clock, 10), 500);
}
END_TEST

START_TEST(keeps_the_distant_past)
{
    struct process_clock clock = {.uses_tsc = true, .birth = {1, 1}};

    for (uint64_t i = 1; i <= 100000; i++)
        calibration_add((struct clock_pair){3000 * i, 7000000 + 1000 * i});
    assert_near(calibration_convert(&clock, 4500), 7001500);
    assert_near(calibration_convert(&clock, 299999700), 106999900);
}
END_TEST

START_TEST(agrees_with_the_real_clock)
{
    struct process_clock clock = {.uses_tsc = true, .birth = clock_read_pair()};
    uint64_t before = clock_ns(CLOCK_BOOTTIME);
    uint64_t ticks = clock_ticks();
    uint64_t after = clock_ns(CLOCK_BOOTTIME);
    uint64_t converted = calibration_convert(&clock, ticks);

    ck_assert_uint_ge(converted + 1000, before);
    ck_assert_uint_le(converted, after + 1000);
}
END_TEST

START_TEST(leaves_nanoseconds_alone)
{
    struct process_clock clock = {.uses_tsc = false, .birth = {0, 500}};

    ck_assert_uint_eq(calibration_convert(&clock, 123456), 123456);
}
END_TEST

void add_calibration_tests(TCase *tests)
{
    tcase_add_test(tests, follows_a_clock_that_changes_its_rate);
    tcase_add_test(tests, keeps_the_distant_past);
    tcase_add_test(tests, agrees_with_the_real_clock);
    tcase_add_test(tests, leaves_nanoseconds_alone);
}
