/* METIS, TNTP, and the formats that are refused by name. */
#include "samples.h"

#include <stdio.h>

static const char *text(const char *contents)
{
    return write_text("graph", contents);
}

static void metis_in_each_of_its_forms(void **state)
{
    (void)state;
    static const char *const plain[] = {
        "4 2\n3\n\n1 4\n3\n", "% c\n4 2 0\r\n 3 \r\n% c\r\n\r\n1\t4\r\n3\r\n\r\n",
        "4 2 10\n9 3\n9\n9 1 4\n9 3", "4 2 110 2\n7 8 9 3\n7 8 9\n7 8 9 1 4\n7 8 9 3\n"};
    for (int i = 0; i < COUNT_OF(plain); i++)
        assert_graph(text(plain[i]), NULL, "i32 n=4 1>3:1 3>1:1 3>4:1 4>3:1");
    assert_graph(text("3 1 001\n2 5\n1 5\n"), NULL, "i32 n=3 1>2:5 2>1:5");
    assert_graph(text("2 1 11\n9 2 0.5\n9 1 0.5\n"), NULL, "f64 n=2 1>2:0.5 2>1:0.5");
    assert_read_as(text("2 1 1\n2 5\n1 6\n"), NULL, "metis directed");
    /* A ring has two numbers on every line, like a list of edges. */
    assert_read_as(text("4 4\n2 4\n1 3\n2 4\n1 3\n"), NULL, "metis undirected");
    assert_read_as(write_text("a.graph", "4 5\n2 3\n3 4\n4 1\n1 2\n"), NULL,
                   "edges directed 1 2 - - -");
}

static void damaged_metis_is_named(void **state)
{
    (void)state;
    static const struct {
        const char *text, *message;
    } cases[] = {{"4 3\n2\n1 3\n", "cut off"},
                 {"4 2\n2\n1 3\n2 4\n3\n", ":4: there are more than the 2 edges"},
                 {"4 3\n2\n\n1 3\n2 4\n3\n", ":6: there are more lines"},
                 {"4 3\n2\n1 3\n2 4\n1\n", "only one of its ends"},
                 {"4 3\n1\n0 2\n1 3\n2\n", ":3: the neighbour \"0\""},
                 {"3 2 1\n2 5\n1 5 3\n2 6\n", ":3: the neighbour 3 has no weight"},
                 {"4294967298 1\n2\n1 3\n", "limit"}};
    for (int i = 0; i < COUNT_OF(cases); i++)
        assert_bad_file(write_text("a.graph", cases[i].text), NULL, cases[i].message);
    assert_bad_file(text("A ring\n\n4 4\n2 4\n1 3\n2 4\n1 3\n"), NULL, "--skip-rows 1");
    assert_warning(write_text("a.graph", "4 4\n2 4\n1 3\n2 4\n"), NULL, "--format metis");
    assert_warning(write_text("a.graph", "1 2\n2 3\n"), NULL, NULL);
    assert_graph(write_text("a.graph", "3 0\n\n\n\n"), NULL, "i32 n=3");
    assert_bad_file(text("a b\n"), OPTIONS(.format = TROPIC_FORMAT_METIS), "VERTICES EDGES");
}

static const char *tntp(int first_through, const char *links)
{
    char contents[512];
    snprintf(
        contents, sizeof contents,
        "<NUMBER OF ZONES> 2\t\n<NUMBER OF NODES> 4\n<FIRST THRU NODE> %d\n<NUMBER OF LINKS> 2\n"
        "<END OF METADATA>\n\n~ \tInit node \tTerm node\tCapacity\tLength (ft)\tfftt\tB\t;\n%s",
        first_through, links);
    return text(contents);
}

static void tntp_networks(void **state)
{
    (void)state;
    static const char links[] = "\t1\t2\t900\t5\t0.5\t4\t;\n~ a comment\n2 3 800 6 1.5 4;\n";
    const char *path = tntp(1, links);
    assert_bad_file(path, NULL, "--weight length, --weight free_flow_time, or --unweighted");
    assert_graph(path, OPTIONS(.weight_name = "length"), "i32 n=4 1>2:5 2>3:6");
    assert_graph(path, OPTIONS(.weight_name = "free_flow_time"), "f64 n=4 1>2:0.5 2>3:1.5");
    assert_graph(path, OPTIONS(.unweighted = 1), "i32 n=4 1>2:1 2>3:1");
    assert_graph(path, OPTIONS(.semiring = TROPIC_MAX_MIN), "i32 n=4 1>2:900 2>3:800");
    assert_read_as(path, OPTIONS(.weight_name = "FFTT"),
                   "tntp directed 1:Init node 2:Term node 5:fftt - -");
    assert_bad_file(path, OPTIONS(.weight_name = "toll"), ":7: no column is named \"toll\"");
    const tropic_graph_options *length = OPTIONS(.weight_column = 4);
    assert_graph(tntp(1, "70 2 9 5 1 4 ;\n2 90 9 6 1 4 ;\n"), length, "i32 n=3 2>90:6 70>2:5");
    assert_graph(tntp(1, "\t1\t2\t9\t5\t1\t4\t;\n\t2\t3\t9\t6\t1\t4\t;\n"),
                 OPTIONS(.from_column = 2, .to_column = 3, .weight_column = 5),
                 "i32 n=3 1>2:5 2>3:6");
    assert_graph(tntp(1, "1\t2\t9\t5\t1\t4\t;\n2\t3\t\t6\t1\t4\t;\n"), length,
                 "i32 n=4 1>2:5 2>3:6");
    assert_bad_file(tntp(1, "\t1\t2\t9\t5\t1\t4\t;\n\t2\t3\t9\t6\t1\t4\t;\n"),
                    OPTIONS(.from_column = 1, .to_column = 2), "an empty column 1");
    assert_bad_file(tntp(3, links), length, ":3: <FIRST THRU NODE> makes nodes 1 to 2 zones");
    assert_bad_file(tntp(1, "1 2 9 5 1 4 ;\n"), length, "cut off");
    assert_bad_file(tntp(1, "1 2 9 5 1 4 ;\n2 3 9 6"), length, ":9: the link has 4 fields");
    assert_bad_file(text("<NUMBER OF ZONES> 2\n<END OF METADATA>\nOrigin 1\n"), NULL, "trips");
}

static void tntp_zones(void **state)
{
    (void)state;
    static const char links[] = "\t1\t2\t9\t5\t1\t4\t;\n\t2\t3\t9\t6\t1\t4\t;\n";
    const tropic_graph_options *length = OPTIONS(.weight_name = "length", .takes_zones = 1);
    /* The header's <NUMBER OF ZONES> is 2 throughout. */
    assert_graph(tntp(0, links), length, "i32 n=4 1>2:5 2>3:6");
    assert_graph(tntp(1, links), length, "i32 n=4 1>2:5 2>3:6");
    assert_graph(tntp(2, links), length, "i32 n=4 zones=1 1>2:5 2>3:6");
    assert_graph(tntp(4, links), length, "i32 n=4 zones=1,2,3 1>2:5 2>3:6");
    assert_graph(tntp(99, links), length, "i32 n=4 zones=1,2,3,4 1>2:5 2>3:6");
    assert_graph(tntp(3, links),
                 OPTIONS(.from_column = 2, .to_column = 3, .weight_column = 5, .takes_zones = 1),
                 "i32 n=3 zones=1,2 1>2:5 2>3:6");
    assert_graph(tntp(80, "70 2 9 5 1 4 ;\n2 90 9 6 1 4 ;\n"), length,
                 "i32 n=3 zones=2,70 2>90:6 70>2:5");
    assert_graph(tntp(3, "70 3 9 5 1 4 ;\n3 90 9 6 1 4 ;\n"), length, "i32 n=3 3>90:6 70>3:5");
    assert_graph(tntp(11, "9.0 10000000000 9 5 1 4 ;\n10 11 9 6 1 4 ;\n"), length,
                 "i32 n=4 zones=9,10 9>10000000000:5 10>11:6");
    assert_bad_file(tntp(3, "1.5 2 9 5 1 4 ;\n2 3 9 6 1 4 ;\n"), length, "no integers");
    assert_bad_file(text("<NUMBER OF NODES> 2000000000\n<FIRST THRU NODE> 2000000000\n"
                         "<NUMBER OF LINKS> 0\n<END OF METADATA>\n"),
                    length, "1999999999 zones, which are more than the limit of 16777216");
    assert_graph(text("1 2 3\n"), OPTIONS(.takes_zones = 1), "i32 n=2 1>2:3");
}

static void tntp_columns_for_skims(void **state)
{
    (void)state;
    const char *path = tntp(3, "\t2\t3\t800\t6\t1.5\t4\t;\n\t1\t2\t\t5\t0.5\t4\t;\n");
    assert_graph(path,
                 OPTIONS(.weight_name = "length", .takes_zones = 1,
                         ALONG("free_flow_time", "FFTT", "4", "capacity")),
                 "i32 n=4 zones=1,2 1>2:5/0.5/0.5/5/nan 2>3:6/1.5/1.5/6/800");
    assert_graph(
        path, OPTIONS(.delimiter = '\t', .weight_name = "length", .takes_zones = 1, ALONG("fftt")),
        "i32 n=3 zones=1,2 1>2:5/0.5 2>3:6/1.5");
    path = tntp(1, "70 2 9 5 1 4 ;\n70 2 9 4 2 x ;\n");
    assert_graph(path, OPTIONS(.weight_column = 4, ALONG("5")), "i32 n=2 70>2:4/2");
    assert_graph(path, OPTIONS(.unweighted = 1, ALONG("5")), "i32 n=2 70>2:1/1");
    assert_bad_file(path, OPTIONS(.unweighted = 1, ALONG("b")), ":9: the value \"x\" is not");
    assert_bad_file(path, OPTIONS(.unweighted = 1, ALONG("toll")), ":7: no column is named");
    assert_bad_file(path, OPTIONS(.unweighted = 1, ALONG("7")), ":8: the row ends after 6");
    assert_bad_file(path, OPTIONS(.unweighted = 1, ALONG("2")), "holds vertices");
}

static void other_formats_are_never_edge_lists(void **state)
{
    (void)state;
    static const struct {
        const char *text, *message;
    } cases[] = {
        {"<?xml version=\"1.0\"?>\n<graphml>\n<graph edgedefault=\"directed\">\n", "is GraphML"},
        {"<gexf version=\"1.2\">\n<graph mode=\"static\">\n", "is GEXF"},
        {"<?xml version=\"1.0\"?>\n<osm a=\"b\">\n", "is XML"},
        {"Creator \"x\"\ngraph\n[\n node\n [\n id 1\n", "is GML"},
        {"NAME: four\nTYPE: TSP\nDIMENSION: 4\nNODE_COORD_SECTION\n1 10 10\n", "is TSPLIB"},
        {"1 pp 2\n2 pd 3\n", "SIF"},
        {"*Vertices 2\n1 \"a\"\n", "Pajek"},
        {"nodedef>name VARCHAR,label VARCHAR\na,A\n", "is GDF"},
        {"digraph G {\na -> b\n}\n", "DOT"},
        {"{\n \"nodes\": [\n", "is JSON"},
        {"Roads\n%%MatrixMarket matrix coordinate real general\n2 2 1\n1 2 3\n", "--skip-rows 1"},
        {"Roads\n\np sp 2 1\na 1 2 3\n", "--skip-rows 1"},
        {"PK\3\4....indices.npy", "scipy.sparse.load_npz"},
        {"PK\3\4....arr_0.npy", "NumPy's .npz"}};
    for (int i = 0; i < COUNT_OF(cases); i++)
        assert_bad_file(text(cases[i].text), NULL, cases[i].message);
    const tropic_graph_options *ends = OPTIONS(.from_column = 1, .to_column = 3);
    assert_bad_file(write_text("a.sif", "a binds b\n"), NULL, "SIF");
    assert_graph(write_text("a.sif", "a binds b\n"), ends, "i32 n=2 a>b:1");
    assert_bad_file(write_text("a.sif", "a binds b\nb binds c d\n"), ends, ":2: ");
    assert_graph(text("graph node {}\nnode pp {}\n"), NULL, "i32 n=3 graph>node:1 node>pp:1");
    assert_graph(text("a pp 3\npp b 4\n"), NULL, "i32 n=3 a>pp:3 pp>b:4");
}

int run_other_format_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(metis_in_each_of_its_forms),
        cmocka_unit_test(damaged_metis_is_named),
        cmocka_unit_test(tntp_networks),
        cmocka_unit_test(tntp_zones),
        cmocka_unit_test(tntp_columns_for_skims),
        cmocka_unit_test(other_formats_are_never_edge_lists),
    };
    return cmocka_run_group_tests_name("other formats", tests, open_scratch, close_scratch);
}
