/* One table of random sources and targets: our time for it on one core, and Dijkstra's. */
#ifndef TROPIC_BENCH_TABLE_H
#define TROPIC_BENCH_TABLE_H

#include "workloads.h"

enum { EVERY_VERTEX = 0 }; /* as a number of rows or columns */

typedef enum table_outputs {
    DISTANCES,
    WITH_ROUTES,
    WITH_SKIM,
    FIGURES_ALONE /* for each source, and no distances */
} table_outputs;

typedef struct table {
    tropic_edges edges;
    table_outputs outputs;
    tropic_context *context;
    tropic_closure_options options;
    tropic_matrix distances, extra; /* the latter is the other output */
    tropic_method method;
    double seconds, peak_megabytes; /* of the whole process, the edges and the outputs included */
} table;

table *table_create(const tropic_edges *edges, int64_t rows, int64_t cols, table_outputs outputs);
void table_destroy(table *self);

/* Fills the table from the edges, and notes the method, the best time and the peak memory. */
void table_time(table *self);

typedef struct peer_time {
    double search; /* the mean of one */
    double whole;  /* the set-up once, and a search for each row */
} peer_time;

/* Times Dijkstra on a sample of the rows, and fails unless the outputs agree with it there. */
peer_time table_check(const table *self);

/* Fails unless this is a path from source to target that weighs as much as `row` says. */
void check_path(const searcher *peer, tropic_type type, const void *row, int32_t source,
                int32_t target, const int32_t *vertices, int64_t length);

#endif
