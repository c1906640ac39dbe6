/* Sparse matrices and graphs of which each rank holds a part. <tropic/mpi.h> includes this header,
 * and its rules hold here. The grid's shape does not matter. */
#ifndef TROPIC_MPI_SPARSE_H
#define TROPIC_MPI_SPARSE_H

#include <tropic/mpi.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Sparse x dense products ---- */

/* The pattern of a sparse A, and which rows of a dense B each rank needs from which other. */
typedef struct tropic_mpi_spmm_plan tropic_mpi_spmm_plan;

/* Collective. Plans C = A B, all in host memory. Each rank has any number of rows of A, as CSR with
 * global column indices, and the same rows of C. It has `b_rows` rows of B, which follow the lower
 * ranks' and number a->cols in all. The plan copies the offsets and indices, and reads no value.
 * The grid and the context must outlive it. */
tropic_status tropic_mpi_spmm_plan_create(tropic_mpi_grid *grid, tropic_context *context,
                                          tropic_semiring semiring, const tropic_sparse_matrix *a,
                                          int64_t b_rows, int64_t b_cols,
                                          tropic_mpi_spmm_plan **plan);

/* Collective. Runs the product, equal to tropic_spmm's, on this rank's rows. `values` are those of
 * the planned entries, and may change between runs. `witness` is NULL, or an output like C of
 * TROPIC_I32, for global column indices. */
tropic_status tropic_mpi_spmm(tropic_mpi_spmm_plan *plan, const void *values,
                              const tropic_matrix *b, tropic_mode mode, const tropic_matrix *c,
                              const tropic_matrix *witness);

/* Not collective. Accepts NULL. */
void tropic_mpi_spmm_plan_destroy(tropic_mpi_spmm_plan *plan);

/* ---- Distributed graphs ----
 *
 * These are collective, and otherwise follow their twins in <tropic/tropic.h>. Each rank passes its
 * own edges, any number or none, with global vertex numbers; `vertices` and `type` are equal on all
 * ranks. Weights, `tokens` and `along` have an entry for each of a rank's own edges. Every rank
 * then gets a copy of all edges, which may number INT32_MAX, and computes on its own. */

/* The solver keeps no pointer to the edges. Each rank ends its own with tropic_solver_destroy, and
 * may ask it for paths, and for tables with no sums, without the others. */
tropic_status tropic_mpi_solver_create(tropic_mpi_grid *grid, tropic_context *context,
                                       tropic_semiring semiring, const tropic_edges *edges,
                                       const tropic_closure_options *options,
                                       tropic_solver **solver);

/* For such solvers. Each rank has its own sources, targets and other options, but as many sums. */
tropic_status tropic_mpi_solver_table(tropic_mpi_grid *grid, tropic_solver *solver,
                                      const tropic_matrix *distances,
                                      const tropic_closure_options *options);
tropic_status tropic_mpi_solver_reweight(tropic_mpi_grid *grid, tropic_solver *solver,
                                         const void *weights,
                                         const tropic_closure_options *options);

/* Every rank gets the whole result. */
tropic_status tropic_mpi_cycle_mean(tropic_mpi_grid *grid, tropic_context *context,
                                    tropic_semiring semiring, const tropic_edges *edges,
                                    const tropic_cycle_options *options,
                                    tropic_cycle_report *report);

#ifdef __cplusplus
}
#endif

#endif
