/* The steps of a dense closure. Each takes this process's share of an n x n matrix, in host or
 * device memory. Those marked "together" are called by all processes, and give them one status. */
#ifndef TROPIC_CLOSURE_DENSE_H
#define TROPIC_CLOSURE_DENSE_H

#include "closure/exchange.h"
#include "core/call.h"

typedef struct tropic_dense {
    tropic_call *call;
    tropic_exchange *exchange;
    tropic_algebra algebra;
    int64_t n;
} tropic_dense;

/* ---- share.c ---- */

/* The context whose own memory `view` is in. */
tropic_context *tropic_owner_of(tropic_call *call, const tropic_matrix *view);

/* An uninitialised row-major matrix in either memory, which tropic_release_matrix frees. Its data
 * stays NULL on failure. */
tropic_status tropic_allocate_matrix(tropic_call *call, tropic_type type, tropic_memory memory,
                                     int64_t rows, int64_t cols, tropic_matrix *matrix);
void tropic_release_matrix(tropic_call *call, tropic_matrix *matrix);

/* The context's own memory if such a matrix leaves room there for panels, and else the host. */
tropic_status tropic_memory_for(tropic_call *call, tropic_type type, int64_t rows, int64_t cols,
                                tropic_memory *memory);

/* Together. Lowers `depth` until `slots` panels of each dimension of `share` fit the context. */
tropic_status tropic_fit_panels(const tropic_dense *dense, const tropic_matrix *share, int slots,
                                int64_t *depth);

/* Sets the diagonal in the global rows `rows`. `band` is this process's share of those rows. */
tropic_status tropic_fill_diagonal(const tropic_dense *dense, tropic_span rows, tropic_scalar value,
                                   const tropic_matrix *band);

tropic_status tropic_scan(const tropic_dense *dense, const tropic_matrix *share,
                          tropic_entry_range *range);

/* ---- dense_edges.c ---- */

/* Sets a share to the weights of checked edges. */
tropic_status tropic_spread_edges(const tropic_dense *dense, const tropic_edges *edges,
                                  const tropic_matrix *share);

/* Appends a share's edges. Given its closure, it leaves out those that fall short of their own
 * distance, by more than `tolerance` for floats. */
tropic_status tropic_collect_edges(const tropic_dense *dense, const tropic_matrix *weights,
                                   const tropic_matrix *closure, double tolerance,
                                   tropic_edge_array *edges);

/* ---- floyd_warshall.c ---- */

/* Together. Runs the pivots from options->first_pivot. Stores the first pivot on an improving
 * cycle, or -1, and leaves it to the caller to report. */
tropic_status tropic_floyd_warshall(const tropic_dense *dense, const tropic_matrix *share,
                                    const tropic_closure_options *options, int64_t *cycle);

/* ---- bands.c ---- */

/* Some rows of a product, in the context's memory. */
typedef struct tropic_band {
    tropic_span rows, held; /* in global numbering, and in this process's */
    tropic_matrix values, witness;
} tropic_band;

/* A B, where A has `rows` global rows, and B is n x n. With `witnesses`, B's diagonal is left out.
 */
typedef struct tropic_banded_product {
    tropic_semiring semiring;
    tropic_matrix a, b;
    int64_t rows;
    bool witnesses;
    tropic_status (*consume)(void *consumer, const tropic_band *band); /* together */
    void *consumer;
} tropic_banded_product;

/* Together. Computes a band at a time, so that the product is never held whole. */
tropic_status tropic_multiply_in_bands(const tropic_dense *dense,
                                       const tropic_banded_product *product);

/* ---- overflow.c ---- */

/* Together. Whether an integer closure is exact although sums saturate. */
tropic_status tropic_check_overflow(const tropic_dense *dense, const tropic_matrix *closure);

/* ---- dense_routes.c ---- */

typedef struct tropic_dense_routes {
    tropic_matrix distances, weights, predecessors;
    /* For chosen rows on one process: their sources, and the graph. NULL for a whole closure. */
    const int32_t *sources;
    const tropic_edges *edges;
} tropic_dense_routes;

/* Together. Finds predecessors as the witnesses of distances times weights. */
tropic_status tropic_find_dense_routes(const tropic_dense *dense,
                                       const tropic_dense_routes *routes);

/* ---- dense.c ---- */

/* Together. The whole closure of checked operands; the options' views are shares too. `names`,
 * unless NULL, turns a row into the vertex to report for a cycle. */
tropic_status tropic_close_dense(const tropic_dense *dense, const tropic_matrix *share,
                                 const tropic_closure_options *options, const int32_t *names);

#endif
