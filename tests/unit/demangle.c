#include <stdio.h>
#include <stdlib.h>

#include "daemon/ingest/demangle.h"
#include "tests/unit/suite.h"

static const char *const symbols[][2] = {
    {"f", "f"},
    {"_Z5saxpyifPf", "saxpy(int, float, float*)"},
    {"_Z4halfPDF16_", "half(_Float16*)"},
    {"_ZN7physics7stencilIfLi256EEEvT_", "void physics::stencil<float, 256>(float)"},
    {"_Znonsense", "_Znonsense"},
};

static void assert_demangles(const char *symbol, const char *expected)
{
    char *name = demangle(symbol);

    ck_assert_msg(strcmp(name, expected) == 0, "got %.200s", name);
    free(name);
}

START_TEST(demangles)
{
    assert_demangles(symbols[_i][0], symbols[_i][1]);
}
END_TEST

START_TEST(takes_a_name_of_5000_characters)
{
    char symbol[5100] = "_Z1f";
    char *end = symbol + strlen(symbol);

    for (int i = 0; i < 200; i++)
        end = stpcpy(end, "23a_type_with_a_long_name");

    char *name = demangle(symbol);

    ck_assert_uint_eq(strlen(name), strlen("f()") + 200 * strlen("a_type_with_a_long_name, ") - 2);
    free(name);
}
END_TEST

/* Each parameter is a pair of the one before. */
START_TEST(leaves_a_name_that_explodes)
{
    char symbol[512] = "_Z1f1pIiiE";

    for (const char *digit = "0123456789ABCDEFGHIJKLMNOPQRSTUV"; *digit; digit++)
        snprintf(symbol + strlen(symbol), 16, "S_IS%c_S%c_E", *digit, *digit);
    assert_demangles(symbol, symbol);
    symbol[strlen("_Z1f1pIiiES_IS0_S0_E")] = '\0';
    assert_demangles(symbol, "f(p<int, int>, p<p<int, int>, p<int, int> >)");
}
END_TEST

START_TEST(survives_deep_nesting)
{
    static char symbol[30000] = "_Z1f";

    memset(symbol + 4, 'P', sizeof symbol - 6);
    symbol[sizeof symbol - 2] = 'i';
    assert_demangles(symbol, symbol);
}
END_TEST

void add_demangle_tests(TCase *tests)
{
    tcase_add_loop_test(tests, demangles, 0, LENGTH_OF(symbols));
    tcase_add_test(tests, takes_a_name_of_5000_characters);
    tcase_add_test(tests, leaves_a_name_that_explodes);
    tcase_add_test(tests, survives_deep_nesting);
}
