/* The columns that are kept for skims. */
#include "data.h"
#include "samples.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *text(const char *contents)
{
    return write_text("a.txt", contents);
}

static void by_name_or_number(void **state)
{
    (void)state;
    const char *path = text("from,to,Length,Time (s),toll\nb,c,4,0.5,-1\na,b,3,7,inf\n");
    assert_graph(path, OPTIONS(.weight_name = "length", ALONG("TIME", "5", "length", "time")),
                 "i32 n=3 a>b:3/7/inf/3/7 b>c:4/0.5/-1/4/0.5");
    assert_graph(path, OPTIONS(.unweighted = 1, ALONG("length")), "i32 n=3 a>b:1/3 b>c:1/4");
    assert_graph(path, OPTIONS(.semiring = TROPIC_OR_AND, .weight_column = 3, ALONG("4")),
                 "bool n=3 a>b:1/7 b>c:1/0.5");
    assert_warning(path, OPTIONS(.weight_column = 3, ALONG("toll")), NULL);
    assert_bad_file(path, OPTIONS(ALONG("time")), "does not say which column is the weight");
    assert_bad_file(path, OPTIONS(.weight_column = 3, ALONG("tol")),
                    ":1: no column is named \"tol\"");
    assert_bad_file(path, OPTIONS(.weight_column = 3, ALONG("tol")), "--along");
    assert_bad_file(path, OPTIONS(.weight_column = 3, ALONG("to")), "which holds vertices");
    assert_bad_file(path, OPTIONS(.weight_column = 3, ALONG("6")), "--along 6 is column 6");
    assert_graph(text("x;y;km\n1;2;3\n2;3;4\n"), OPTIONS(ALONG("KM")), "i32 n=3 1>2:3/3 2>3:4/4");
    assert_graph(text("1 2 3 4\n2 3 5 6\n"), OPTIONS(.from_column = 1, .to_column = 2, ALONG("4")),
                 "i32 n=3 1>2:1/4 2>3:1/6");
    /* A value that is also a heading makes no header of its row. */
    assert_graph(text("p,q,kind,toll\n1,2,toll,3\n2,3,free,0\n"),
                 OPTIONS(.from_column = 1, .to_column = 2, ALONG("toll")),
                 "i32 n=3 1>2:1/3 2>3:1/0");
    assert_bad_file(text("1 2 3\n"), OPTIONS(ALONG("time")), "nothing is named \"time\"");
    assert_graph(text("from,to,weight,time\n"), OPTIONS(ALONG("time")), "i32 n=0");
}

static void the_winning_row_gives_every_value(void **state)
{
    (void)state;
    const char *path = text("from,to,weight,x,y\n1,2,3,10,19\n1,2,5,11,18\n1,2,3,12,17\n"
                            "1,2,5,13,16\n2,1,3,14,15\n1,2,inf,0,0\n");
    assert_graph(path, OPTIONS(ALONG("x", "y")), "f64 n=2 1>2:3/10/19 2>1:3/14/15");
    assert_graph(path, OPTIONS(.undirected = 1, ALONG("x")), "f64 n=2 1>2:3/10 2>1:3/10");
    assert_graph(path, OPTIONS(.unweighted = 1, ALONG("x")), "i32 n=2 1>2:1/10 2>1:1/14");
    /* The first rows are parsed last, once it is known that they are no titles. */
    assert_graph(text("1 2 5 11\n1 2 3 12\n1 2 5 13\n"),
                 OPTIONS(.semiring = TROPIC_MAX_PLUS, .from_column = 1, .to_column = 2,
                         .weight_column = 3, ALONG("4")),
                 "i32 n=2 1>2:5/11");
    assert_graph(text("u,v,w,x\n1,2,32767,7\n2,3,4,8\n"),
                 OPTIONS(.has_type = 1, .type = TROPIC_I16, .weight_name = "w", ALONG("x")),
                 "i16 n=3 2>3:4/8");
}

static void directions(void **state)
{
    (void)state;
    const char *path = text("from,to,weight,x,oneway\n1,2,3,10,no\n2,3,4,11,-1\n3,4,5,12,no\n"
                            "4,3,6,13,no\n2,1,3,14,yes\n");
    assert_graph(path, OPTIONS(ALONG("x")), "i32 n=4 1>2:3/10 2>1:3/10 3>2:4/11 3>4:5/12 4>3:6/13");
    path = text("# Undirected graph\nfrom to weight x\n1 2 3 10\n2 1 3 11\n2 2 1 12\n");
    assert_graph(path, OPTIONS(ALONG("x")), "i32 n=2 1>2:3/10 2>1:3/11 2>2:1/12");
    assert_read_as(path, OPTIONS(ALONG("x")), "edges undirected 1:from 2:to 3:weight - -");
}

static void reverse_costs(void **state)
{
    (void)state;
    const char *path = text("source,target,cost,reverse_cost,km,cost_s,reverse_cost_s\n"
                            "1,2,3,3,10,30,31\n2,3,-1,4,11,-1,41\n3,4,5,-1,12,-1,-1\n");
    assert_graph(path, OPTIONS(ALONG("cost", "km", "cost_s", "reverse_cost")),
                 "i32 n=4 1>2:3/3/10/30/3 2>1:3/3/10/31/3 3>2:4/4/11/41/4 3>4:5/5/12/nan/nan");
    assert_graph(path, OPTIONS(.weight_name = "km", ALONG("cost")),
                 "i32 n=4 1>2:10/3 2>1:10/3 3>2:11/4 3>4:12/5");
    assert_graph(path, OPTIONS(.undirected = 1, ALONG("cost_s")),
                 "i32 n=4 1>2:3/30 2>1:3/30 2>3:4/41 3>2:4/41 3>4:5/nan 4>3:5/nan");
}

static void dictionaries(void **state)
{
    (void)state;
    const char *path = text("a b {'weight': 3, 'Time': 1.5}\nb c {}\n"
                            "c a {'time': np.float64(2.0), 'weight': 4, 'name': 'x'}\n");
    assert_graph(path, OPTIONS(ALONG("time", "weight", "3")),
                 "i32 n=3 a>b:3/1.5/3/3 b>c:1/nan/1/1 c>a:4/2/4/4");
    assert_graph(path, OPTIONS(.weight_name = "time", ALONG("weight", "time")),
                 "f64 n=3 nan=1 a>b:1.5/3/1.5 c>a:2/4/2");
    assert_graph(path, OPTIONS(.unweighted = 1, ALONG("weight")),
                 "i32 n=3 a>b:1/3 b>c:1/nan c>a:1/4");
    assert_bad_file(path, OPTIONS(.unweighted = 1, ALONG("3")), "give --along one of its keys");
    assert_bad_file(path, OPTIONS(ALONG("name")), ":3: the value \"x\" is not a number");
    assert_bad_file(path, OPTIONS(ALONG("toll")), "has the key of --along toll");
    assert_bad_file(text("a b {'t': 1}\nb c {'t': 2"), OPTIONS(.unweighted = 1, ALONG("t")), ":2:");
    assert_graph(text("time flies {'weight': 2, 'time': 7}\nx y {'weight': 3, 'time': 8}\n"),
                 OPTIONS(ALONG("time")), "i32 n=4 time>flies:2/7 x>y:3/8");
    assert_graph(text("time flies {'time': 7}\nx y {'time': 8}\n"), OPTIONS(.weight_name = "time"),
                 "i32 n=4 time>flies:7 x>y:8");

    char contents[2048], *end = contents;
    for (int row = 0; row < 100; row++)
        end = stpcpy(end, "1 2 {'weight': 5}\n");
    stpcpy(end, "1 2 {'weight': 4, 'toll': 9}\n");
    assert_graph(text(contents), OPTIONS(ALONG("toll")), "i32 n=2 1>2:4/9");
}

static void missing_and_bad_values(void **state)
{
    (void)state;
    const tropic_graph_options *both = OPTIONS(ALONG("x", "y"));
    const char *path = text("from,to,weight,x,y\n1,2,9,,\n1,2,3,1,2\n2,3,4,NA,\n3,4,5,7,#N/A\n");
    assert_graph(path, both, "i32 n=4 1>2:3/1/2 2>3:4/nan/nan 3>4:5/7/nan");
    assert_warning(path, both, ":4: there is no value for --along x on 1 edge, --along y on 2");
    assert_graph(text("from\tto\tweight\tx\ty\n1\t2\t3\t\t\n2\t3\t4\t\t6\n3\t4\t5\t\t\n"), both,
                 "i32 n=4 1>2:3/nan/nan 2>3:4/nan/6 3>4:5/nan/nan");
    assert_warning(text("from,to,weight,x,y\n1,2,9,,\n1,2,3,1,2\n"), both, NULL);
    assert_bad_file(text("from,to,weight,x,y\n1,2,3,4,5\n2,3,4,5,5 min\n"), both,
                    ":3: the value \"5 min\" is not a number; it is in column 5, for --along y");
    assert_bad_file(text("from,to,weight,x,y\n1,2,3,4,1e999\n"), both, "beyond the range");
    assert_bad_file(text("from,to,weight,x,y\n1,2,3,4,5\n2,3,4,5"), both, ":3: the row ends after");
}

static void one_decimal_mark_serves_the_file(void **state)
{
    (void)state;
    const tropic_graph_options *x = OPTIONS(ALONG("x"));
    assert_graph(text("from;to;weight;x\n1;2;3;1,5\n2;3;4;1.234,5\n"), x,
                 "i32 n=3 1>2:3/1.5 2>3:4/1234.5");
    const char *path = text("from;to;weight;x\n1;2;2,5;1.234\n");
    assert_bad_file(path, x, "the value \"1.234\" is not written like \"2,5\"");
    assert_graph(path, OPTIONS(.decimal_mark = ',', ALONG("x")), "f64 n=2 1>2:2.5/1234");
    assert_bad_file(text("from,to,weight,x\n1,2,3,\"1,234\"\n"), x, "in the value \"1,234\" the");
}

static void formats_without_columns_refuse(void **state)
{
    (void)state;
    static const char *const files[][2] = {
        {"%%MatrixMarket matrix coordinate real general\n2 2 1\n1 2 3\n", "mtx"},
        {"p sp 2 1\na 1 2 3\n", "gr"},
        {"3 2 1\n2 40\n1 40 3 7\n2 7\n", "metis"},
        {",A,B,C\nA,0,1,2\nB,1,0,3\nC,2,3,0\n", "matrix"},
        {"\x93NUMPY", "npy"}};
    for (int i = 0; i < COUNT_OF(files); i++) {
        char message[128];
        snprintf(message, sizeof message,
                 "format %s, which has no named or numbered columns for --along 3", files[i][1]);
        assert_bad_file(text(files[i][0]), OPTIONS(ALONG("3")), message);
    }
}

static void bad_options(void **state)
{
    (void)state;
    const struct {
        const tropic_graph_options *options;
        const char *message;
    } cases[] = {{OPTIONS(.along_count = -1), "along_count is -1"},
                 {OPTIONS(.along_count = 256), "not from 0 to 255"},
                 {OPTIONS(.along_count = 1), "along is NULL"},
                 {OPTIONS(ALONG("3", NULL)), "along[1]"},
                 {OPTIONS(ALONG("")), "along[0]"},
                 {OPTIONS(ALONG("0")), "--along 0 is no column"},
                 {OPTIONS(ALONG("-3")), "--along -3 is no column"},
                 {OPTIONS(ALONG("4294967299")), "is no column"}};
    tropic_graph *graph;
    for (int i = 0; i < COUNT_OF(cases); i++)
        check_status(tropic_graph_read(text("1 2 3\n"), cases[i].options, &graph),
                     TROPIC_INVALID_ARGUMENT, cases[i].message, __FILE__, __LINE__);
}

/* Enough names for the queue, and enough repeats to be merged on the way. */
enum { VERTICES = 300, ROWS = 1200000 };

typedef struct winner {
    int weight, row; /* the row counts from 1; 0 is no edge */
} winner;

static void offer(winner *best, winner rival)
{
    const bool wins =
        rival.weight < best->weight || (rival.weight == best->weight && rival.row < best->row);
    if (rival.row && (!best->row || wins))
        *best = rival;
}

/* Few rows are two-way, so the other list is merged while theirs waits. The last row makes the
 * weights real. */
static const char *write_repeats(winner (*one_way)[VERTICES], winner (*two_way)[VERTICES])
{
    size_t length;
    char *contents;
    test_random random = {17};
    FILE *out = open_memstream(&contents, &length);
    fputs("from,to,weight,row,oneway\n", out);
    for (int row = 1; row <= ROWS; row++) {
        const uint64_t bits = random_bits(&random);
        const int u = (int)(bits % VERTICES), v = (int)((bits >> 20) % VERTICES);
        const int weight = (int)(bits >> 60);
        const bool both = (bits >> 40) % 32 == 0;
        fprintf(out, "n%03d,n%03d,%d,%d,%d\n", u, v, weight, row, !both);
        offer(both ? &two_way[u][v] : &one_way[u][v], (winner){weight, row});
    }
    fputs("n000,n000,inf,0,1\n", out);
    fclose(out);
    const char *path = write_bytes("a.csv", contents, length);
    free(contents);
    return path;
}

static void repeated_rows_match_a_dense_table(void **state)
{
    (void)state;
    static winner one_way[VERTICES][VERTICES], two_way[VERTICES][VERTICES];
    const char *path = write_repeats(one_way, two_way);
    tropic_graph *graph;
    assert_ok(tropic_graph_read(path, OPTIONS(ALONG("row", "weight")), &graph));
    const tropic_edges *edges = tropic_graph_edges(graph);
    const double *along = tropic_graph_along(graph);
    int64_t e = 0;
    for (int u = 0; u < VERTICES; u++)
        for (int v = 0; v < VERTICES; v++) {
            winner best = one_way[u][v];
            offer(&best, two_way[u][v].row ? two_way[u][v] : two_way[v][u]);
            if (!best.row)
                continue;
            assert_true(e < edges->count && edges->from[e] == u && edges->to[e] == v);
            assert_true(weight_of(edges, e) == best.weight);
            assert_true(along[e] == best.row && along[edges->count + e] == best.weight);
            e++;
        }
    assert_int_equal(e, edges->count);
    tropic_graph_destroy(graph);
}

int run_along_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(by_name_or_number),
        cmocka_unit_test(the_winning_row_gives_every_value),
        cmocka_unit_test(directions),
        cmocka_unit_test(reverse_costs),
        cmocka_unit_test(dictionaries),
        cmocka_unit_test(missing_and_bad_values),
        cmocka_unit_test(one_decimal_mark_serves_the_file),
        cmocka_unit_test(formats_without_columns_refuse),
        cmocka_unit_test(bad_options),
        cmocka_unit_test(repeated_rows_match_a_dense_table),
    };
    return cmocka_run_group_tests_name("along", tests, open_scratch, close_scratch);
}
