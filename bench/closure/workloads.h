/* The graphs that closures are timed on, and what all their cases share. */
#ifndef TROPIC_BENCH_WORKLOADS_H
#define TROPIC_BENCH_WORKLOADS_H

#include "bench.h"

#include <tropic/graph.h>

/* With weights of i32, or of f64 from some files. */
typedef struct workload {
    tropic_edges edges;
    tropic_graph *file; /* owns the edges, unless NULL */
} workload;

/* From the --data folder. False if the file is not there. */
bool workload_read(const char *name, const tropic_graph_options *options, workload *graph);

/* These are undirected, with weights from 1 to 100. */
workload workload_grid(int side);
workload workload_random(int vertices, int degree);
workload workload_preferential(int vertices, int links);

/* A generated graph's weights become 0 for a share of the edges. */
void workload_zero_some(workload *graph, double share);

/* Adds potentials to a generated graph's weights, so that many turn negative and no cycle does. */
void workload_tilt(workload *graph);

/* Turns a row of a tilted, connected graph into the row that it had before. */
void workload_untilt_row(int64_t source, int64_t vertices, int32_t *row);

void workload_free(workload *graph);

/* ---- dijkstra.c: the peer, for weights of 0 or more ---- */

/* A row for each of `count` sources from `first`, on all threads. `predecessors` may be NULL. */
void dijkstra(const tropic_edges *edges, int64_t first, int64_t count, void *distances,
              int32_t *predecessors);

/* ---- cases.c ---- */

enum { CLOSURE_TRIES = 3 };

/* Row-major, with every page touched, so that nobody is timed for the first use. */
tropic_matrix bench_matrix(tropic_context *context, tropic_type type, int64_t rows, int64_t cols);
void bench_matrix_free(tropic_context *context, tropic_matrix *matrix);

/* The f32 weight of an edge of the complete random graph. */
float dense_weight(int64_t from, int64_t to);

/* Fails unless a row of the complete graph's closure holds the best distances. */
void check_dense_row(int64_t n, int64_t source, const float *row);

/* Fails unless a host row is Dijkstra's. */
void check_sparse_row(const tropic_edges *edges, int64_t source, const void *row);

/* A closure of the complete graph beside a product of the same size. */
void bench_dense_closure(tropic_context *context, const char *name, int64_t n, bool with_routes);

/* ---- gpu.c ---- */

void bench_gpu_closures(void);

#endif
