/* The graphs that closures are timed on, and what all their cases share. */
#ifndef TROPIC_BENCH_WORKLOADS_H
#define TROPIC_BENCH_WORKLOADS_H

#include "bench.h"

#include <tropic/graph.h>

/* With weights of i32, or of i64 or f64 from some files. */
typedef struct workload {
    tropic_edges edges;
    tropic_graph *file; /* owns the edges, unless NULL */
} workload;

/* These are undirected, with weights from 1 to 100. */
workload workload_grid(int side);
workload workload_random(int vertices, int degree);
workload workload_preferential(int vertices, int links);

/* The same edges, with a weight from 1 to 100 for each direction. */
workload workload_one_way(const tropic_edges *edges);

/* Copies of an i32 road network in rows and columns, each joined to its neighbours at the sides. */
workload workload_map(const tropic_edges *tile, int rows, int cols);

/* A generated graph's weights become 0 for a share of the edges. */
void workload_zero_some(workload *graph, double share);

int32_t workload_potential(int32_t vertex);

/* Adds potentials to a generated graph's weights, so that many turn negative and no cycle does. */
void workload_tilt(workload *graph);

/* Turns a row of a tilted, connected graph into the row that it had before. */
void workload_untilt_row(int64_t source, int64_t vertices, int32_t *row);

void workload_free(workload *graph);

/* ---- catalogue.c: graphs by name ---- */

/* The name of each in turn, and then NULL. */
const char *workload_name(int index);

/* False if --only leaves the case out, or if the graph's file is not under --data, which is
 * reported. With --smoke, a small grid stands in for each file. */
bool workload_open(const char *case_name, const char *name, workload *graph);

/* ---- dijkstra.c: the peer, for weights of 0 or more ---- */

/* A row for each of `count` sources from `first`, on all threads. `predecessors` may be NULL. */
void dijkstra(const tropic_edges *edges, int64_t first, int64_t count, void *distances,
              int32_t *predecessors);

/* The same, a row at a time on the calling thread. */
typedef struct searcher searcher;

searcher *searcher_create(const tropic_edges *edges);
void searcher_row(const searcher *self, int32_t source, void *row, int32_t *predecessors);
void searcher_destroy(searcher *self);

/* The weight of a path, which is infinite if it is empty. Fails if a step is no edge. */
double searcher_walk(const searcher *self, const int32_t *vertices, int64_t length);

/* ---- cases.c ---- */

enum { CLOSURE_TRIES = 3 };

/* Zeroed, and for free(). */
void *bench_array(int64_t count, size_t size);

/* Row-major, with every page touched, so that nobody is timed for the first use. */
tropic_matrix bench_matrix(tropic_context *context, tropic_type type, int64_t rows, int64_t cols);
void bench_matrix_free(tropic_context *context, tropic_matrix *matrix);

/* The f32 weight of an edge of the complete random graph. */
float dense_weight(int64_t from, int64_t to);

/* Fails unless a row of the complete graph's closure holds the best distances. */
void check_dense_row(int64_t n, int64_t source, const float *row);

/* An element of i32, i64 or f64, with infinity for no path. */
double distance_at(tropic_type type, const void *array, int64_t index);

/* Fails unless they are equal, or in f64 differ only by the order of their additions. */
void check_distance(tropic_type type, double got, double right, const char *what);

/* Fails unless a host row is Dijkstra's. */
void check_sparse_row(const tropic_edges *edges, int64_t source, const void *row);

/* A closure of the complete graph beside a product of the same size. */
void bench_dense_closure(tropic_context *context, const char *name, int64_t n, bool with_routes);

/* ---- gpu.c ---- */

void bench_gpu_closures(void);

#endif
