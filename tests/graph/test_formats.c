/* Matrix Market, DIMACS, and what holds for every file. */
#include "samples.h"

#include <stdio.h>
#include <string.h>

static const char *mtx(const char *kind, const char *body)
{
    char text[512];
    snprintf(text, sizeof text, "%%%%MatrixMarket matrix %s\n%% a comment\n%s", kind, body);
    return write_text("graph", text);
}

static void coordinate_files_of_each_symmetry(void **state)
{
    (void)state;
    assert_graph(mtx("coordinate real general", "4 4 2\n3 1 .5\n1 2 0\n"), NULL,
                 "f64 n=4 1>2:0 3>1:0.5");
    assert_graph(mtx("coordinate pattern symmetric", "3 3 2\n2 1\n3 3\n"), NULL,
                 "i32 n=3 1>2:1 2>1:1 3>3:1");
    assert_graph(mtx("coordinate integer skew-symmetric", "2 2 1\n2 1 7\n"), NULL,
                 "i32 n=2 1>2:-7 2>1:7");
    assert_graph(mtx("coordinate real hermitian", "2 2 1\n2 1 nan\n"), NULL, "f64 n=2 nan=1");
    assert_graph(mtx("coordinate real general", "0 0 0\n"), NULL, "i32 n=0");
    assert_graph(write_text("a.mtx", "2 2 1\n1 2\n"), OPTIONS(.format = TROPIC_FORMAT_MTX),
                 "i32 n=2 1>2:1");
}

static void arrays_run_down_their_columns(void **state)
{
    (void)state;
    assert_graph(mtx("array integer general", "2 2\n1\n2\n3\n4\n"), NULL,
                 "i32 n=2 1>1:1 1>2:3 2>1:2 2>2:4");
    assert_graph(mtx("array real symmetric", "2 2\n1\n2\ninf\n"), NULL,
                 "f64 n=2 1>1:1 1>2:2 2>1:2");
    assert_graph(mtx("array integer skew-symmetric", "3 3\n1\n2\n3\n"), NULL,
                 "i32 n=3 1>2:-1 1>3:-2 2>1:1 2>3:-3 3>1:2 3>2:3");
    assert_graph(mtx("array real general", "2 2\n5\ninf\n0\nnan\n"), OPTIONS(.unweighted = 1),
                 "i32 n=2 nan=1 1>1:1 1>2:1");
}

static void malformed_matrix_market_is_named(void **state)
{
    (void)state;
    static const struct {
        const char *kind, *body, *message;
    } cases[] = {
        {"coordinate real general", "", "no size line"},
        {"coordinate real general", "3 4 0\n", ":3: the matrix is 3 x 4, which is not square"},
        {"coordinate real general", "8589934592 2147483648 1\n", "limit of 2147483647"},
        {"coordinate real general", "2147483648 2147483648 1\n", "limit of 2147483647"},
        {"coordinate real general", "2 2 99999999999999999999\n", "number of entries"},
        {"coordinate real general", "2 2 -1\n", "number of entries"},
        {"coordinate real general", "2 2\n", "\"rows columns entries\""},
        {"coordinate real general", "2 2 4000000000000\n1 2 3\n", "cut off: it ends after 1 of"},
        {"coordinate real general", "2 2 1\n1 2 3\n2 1 3\n", ":5: there are more entries"},
        {"coordinate real general", "2 2 1\n0 1 3\n",
         ":4: the vertex \"0\" is not a number from 1"},
        {"coordinate real general", "2 2 1\n1 4294967297 3\n", "from 1 to 2"},
        {"coordinate real general", "2 2 1\n1 2\n", "has 2 fields"},
        {"coordinate pattern general", "2 2 1\n1 2 3\n", "--unweighted"},
        {"coordinate complex general", "2 2 1\n1 2 3 4\n", ":1: the banner has \"complex\""},
        {"coordinate real", "2 2 0\n", "five words"},
        {"array real general", "2000000000 2000000000\n1\n", "cut off"},
        {"array real general", "2 2\n1 2\n3 4\n", "one value a line"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++)
        assert_bad_file(mtx(cases[i].kind, cases[i].body), NULL, cases[i].message);
    assert_bad_file(write_text("a.MTX.gz", "2 2 1\n1 2 3\n"), NULL, "--format mtx");
    assert_bad_file(mtx("coordinate real general", "1 1 0\n"), OPTIONS(.delimiter = ','),
                    "are for edge lists");
}

static void the_largest_vertex_count_costs_no_memory(void **state)
{
    (void)state;
    assert_graph(write_text("a.gr", "p sp 2147483647 1\na 2147483647 1 1\n"), NULL,
                 "i32 n=2147483647 2147483647>1:1");
}

static void dimacs_files(void **state)
{
    (void)state;
    assert_graph(write_text("g", "c roads\n\np sp 3 2\nc more\na 1 2 -4\r\na\t3 1 7"), NULL,
                 "i32 n=3 1>2:-4 3>1:7");
    assert_graph(write_text("g", "p edge 3 1\ne 1 3\n"), NULL, "i32 n=3 1>3:1 3>1:1");
    assert_graph(write_text("g", "p sp 3 4\na 1 2 5\ne 2 3 6\ne 1 3 nan\na 3 1 7\n"), NULL,
                 "f64 n=3 nan=1 1>2:5 2>3:6 3>1:7 3>2:6");
    assert_graph(write_text("g", "p sp 3 2\na 1 2 5\ne 2 3 6\n"), OPTIONS(.undirected = 1),
                 "i32 n=3 1>2:5 2>1:5 2>3:6 3>2:6");
    assert_graph(write_text("g", "p max 2 1\nn 1 s\nn 2 t\na 1 2 9\n"), NULL, "i32 n=2 1>2:9");
    assert_graph(write_text("g", "p sp 2 0\n"), NULL, "i32 n=2");
    assert_bad_file(write_text("g.gr", "a 1 2 3\n"), NULL, "p sp VERTICES ARCS");
    assert_bad_file(write_text("g", "p sp 2 2\na 1 2 3\n"), NULL, "cut off");
    assert_bad_file(write_text("g", "p sp 2 1\na 1 2 3\na 2 1 3\n"), NULL, ":3: there are more");
    assert_bad_file(write_text("g", "p sp 2 1\na 1 2\n"), NULL, ":2: a line of 3 fields");
    assert_bad_file(write_text("g", "p sp 2 1\na 1 3 1\n"), NULL, "from 1 to 2");
    assert_bad_file(write_text("g", "p sp 4294967298 0\n"), NULL, "limit");
}

static void other_files_are_named(void **state)
{
    (void)state;
    char tar[512] = "graph/graph.mtx";
    memcpy(tar + 257, "ustar", sizeof "ustar");
    assert_bad_file(write_gzip("a.tar.gz", tar, sizeof tar), NULL, "a tar archive");
    assert_bad_file(write_text("a.npz", "PK\3\4"), NULL, "zip archive");
    assert_bad_file(write_text("a.bz2", "BZh91AY&SY"), NULL, "bzip2");
    assert_bad_file("no/such/graph.gr", NULL, "No such file");
    assert_bad_file(".", NULL, "directory");
}

static void bad_arguments_are_refused(void **state)
{
    (void)state;
    const char *path = write_text("a.txt", "1 2\n");
    const struct {
        const tropic_graph_options *options;
        tropic_status status;
        const char *message;
    } cases[] = {
        {OPTIONS(.format = (tropic_format)9), TROPIC_INVALID_ARGUMENT, "format is 9"},
        {OPTIONS(.semiring = (tropic_semiring)9), TROPIC_INVALID_ARGUMENT, "semiring is 9"},
        {OPTIONS(.has_type = 1, .type = TROPIC_BOOL), TROPIC_UNSUPPORTED,
         "does not take type bool"},
        {OPTIONS(.semiring = TROPIC_OR_AND, .has_type = 1, .type = TROPIC_U32), TROPIC_UNSUPPORTED,
         "use bool"},
        {OPTIONS(.skip_rows = -1), TROPIC_INVALID_ARGUMENT, "skip_rows"},
        {OPTIONS(.from_column = 1), TROPIC_INVALID_ARGUMENT, "columns are 1, 0 and 0"},
        {OPTIONS(.from_column = 2, .to_column = 2), TROPIC_INVALID_ARGUMENT, "must differ"},
        {OPTIONS(.delimiter = '"'), TROPIC_INVALID_ARGUMENT, "delimiter"},
        {OPTIONS(.decimal_mark = ';'), TROPIC_INVALID_ARGUMENT, "decimal_mark"},
    };
    tropic_graph *graph;
    tropic_format format;
    for (int i = 0; i < COUNT_OF(cases); i++)
        assert_refused(tropic_graph_read(path, cases[i].options, &graph), cases[i].status,
                       cases[i].message);
    assert_refused(tropic_graph_read(NULL, NULL, &graph), TROPIC_INVALID_ARGUMENT, "path is NULL");
    assert_refused(tropic_format_from_name("csv", &format), TROPIC_INVALID_ARGUMENT, "mtx, gr");
    assert_ok(tropic_format_from_name("edges", &format));
    assert_int_equal(format, TROPIC_FORMAT_EDGES);
}

int run_format_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(coordinate_files_of_each_symmetry),
        cmocka_unit_test(arrays_run_down_their_columns),
        cmocka_unit_test(malformed_matrix_market_is_named),
        cmocka_unit_test(the_largest_vertex_count_costs_no_memory),
        cmocka_unit_test(dimacs_files),
        cmocka_unit_test(other_files_are_named),
        cmocka_unit_test(bad_arguments_are_refused),
    };
    return cmocka_run_group_tests_name("formats", tests, open_scratch, close_scratch);
}
