/* Reads files under a locale whose decimal mark is a comma, and whose capital i is not I. */
#include "samples.h"

#include <locale.h>
#include <stdio.h>

static void the_locale_changes_nothing(void **state)
{
    (void)state;
    static const char *const texts[] = {
        "1 2 0.5\n2 1 1.2500000000000000000001\n1 1 INF\n",
        "ORIGIN;DESTINATION;WEIGHT;ID\n1;2;0,5;1\n2;1;1,2500000000000000000001;2\n",
        "%%MATRIXMARKET MATRIX COORDINATE REAL GENERAL\n2 2 2\n1 2 .5\n2 1 125e-2\n"};
    assert_string_equal(localeconv()->decimal_point, ",");
    for (int i = 0; i < COUNT_OF(texts); i++) /* the test's own printf writes the commas */
        assert_graph(write_text("graph", texts[i]), NULL, "f64 n=2 1>2:0,5 2>1:1,25");
}

int main(int argc, char **argv)
{
    if (argc != 2 || !setlocale(LC_ALL, argv[1])) {
        puts("skipped: the locale is missing; Debian's package \"locales\" has its source");
        return TEST_SKIPPED;
    }
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_locale_changes_nothing)};
    return cmocka_run_group_tests_name("locale", tests, open_scratch, close_scratch);
}
