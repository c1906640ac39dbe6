/* Writes small files, reads them, and describes the graphs as text that tests can compare. */
#ifndef TROPIC_TESTS_GRAPH_SAMPLES_H
#define TROPIC_TESTS_GRAPH_SAMPLES_H

#include "testing.h"

#include <tropic/graph.h>

/* Options that differ from the defaults, as designated initialisers. */
#define OPTIONS(...) (&(const tropic_graph_options){sizeof(tropic_graph_options), __VA_ARGS__})

/* The columns for skims, among those. */
#define ALONG(...)                               \
    .along = (const char *const[]){__VA_ARGS__}, \
    .along_count = sizeof((const char *const[]){__VA_ARGS__}) / sizeof(const char *)

/* Each writes a file in a scratch folder and returns its path, which lasts until the next. */
const char *write_bytes(const char *name, const void *bytes, size_t length);
const char *write_text(const char *name, const char *text);
const char *write_gzip(const char *name, const void *bytes, size_t length);

/* cmocka's group set-up and tear-down for that folder. */
int open_scratch(void **state);
int close_scratch(void **state);

double weight_of(const tropic_edges *edges, int64_t e);

/* The file reads as, for example, "i32 n=2 a>b:3 b>a:4": its type, size and edges in order.
 * Values for skims follow a weight as in "a>b:3/7/nan", and zones the size as in "zones=a,b". */
#define assert_graph(path, options, want) check_graph(path, options, want, __FILE__, __LINE__)
void check_graph(const char *path, const tropic_graph_options *options, const char *want,
                 const char *file, int line);

/* The file is refused, and the message holds `text`. */
#define assert_bad_file(path, options, text) check_bad_file(path, options, text, __FILE__, __LINE__)
void check_bad_file(const char *path, const tropic_graph_options *options, const char *text,
                    const char *file, int line);

/* The file is read with one warning, which holds `text`, or with none if that is NULL. */
#define assert_warning(path, options, text) check_warning(path, options, text, __FILE__, __LINE__)
void check_warning(const char *path, const tropic_graph_options *options, const char *text,
                   const char *file, int line);

/* It is read as, for example, "edges directed 1:u 2:v 3 - -": the format, the direction, and the
 * columns from, to, weight, direction and reverse, if it has the first. */
#define assert_read_as(path, options, want) check_read_as(path, options, want, __FILE__, __LINE__)
void check_read_as(const char *path, const tropic_graph_options *options, const char *want,
                   const char *file, int line);

int run_along_tests(void);
int run_column_tests(void);
int run_csv_tests(void);
int run_matrix_tests(void);
int run_other_format_tests(void);
int run_vertex_list_tests(void);
int run_edge_list_tests(void);
int run_format_tests(void);
int run_input_tests(void);
int run_npy_tests(void);
int run_scale_tests(void);
int run_weight_tests(void);

#endif
