#include <stdlib.h>

#include "shim/map.h"
#include "tests/unit/suite.h"

#define KEYS 2000

START_TEST(agrees_with_an_array)
{
    static uint64_t values[KEYS];
    struct map map = {0};
    unsigned seed = 1;

    for (uint64_t step = 1; step < 200000; step++) {
        int index = rand_r(&seed) % KEYS;
        uint64_t key = (uint64_t)(index + 1) * 128;
        struct map_entry *entry = map_find(&map, key);

        if ((entry ? entry->value : 0) != values[index])
            ck_abort_msg("wrong value at step %ju", (uintmax_t)step);
        values[index] = rand_r(&seed) % 2 ? step : 0;
        if (values[index])
            map_add(&map, key)->value = step;
        else if (entry)
            map_remove(&map, entry);
    }
    ck_assert_uint_gt(map.count, KEYS / 3);
    ck_assert_ptr_null(map_find(&map, 0));
    map_clear(&map);
}
END_TEST

void add_map_tests(TCase *tests)
{
    tcase_add_test(tests, agrees_with_an_array);
}
