/* A closure's choices of memory, block and replication, and of how far to eliminate; for the
 * method, see sparse/choice.h. Runs and estimates both come here. Those that take a communicator
 * are collective. */
#ifndef TROPIC_CLOSURE_POLICY_H
#define TROPIC_CLOSURE_POLICY_H

#include "core/arena.h"

/* ---- Method ---- */

/* Elimination is serial, so it stops here however large the core is. */
enum { TROPIC_MOST_SHORTCUTS = 4096 };

/* The most entries with which an n x n matrix is taken as a list of edges; -1 for none. */
int64_t tropic_sparse_limit(tropic_method method, int64_t n);

/* Whether to eliminate a vertex with these degrees, of `core` that remain. */
bool tropic_is_worth_eliminating(tropic_method method, int64_t vertices, int64_t core, double in,
                                 double out);

/* Whether to eliminate at all. It does not communicate. */
bool tropic_eliminates_any(tropic_comm *comm, const tropic_edges *edges, tropic_method method);

/* Whether a product finds predecessors sooner than the lists of in-edges do. */
bool tropic_finds_predecessors_by_product(const tropic_edges *edges);

/* ---- Memory ---- */

/* The context's own memory if `bytes` leave room there for panels, and else the host. Local. */
tropic_memory tropic_choose_memory(const tropic_comm *comm, double bytes);

/* A distributed square matrix to be closed. A *block of 0 is chosen and stored. */
tropic_dist_matrix tropic_take_square(tropic_comm *comm, tropic_type type, int64_t size,
                                      int64_t *block);

/* Whether each rank takes a whole copy of a distributed core. */
bool tropic_replicates_core(int ranks, const tropic_edges *edges, int64_t core);

/* ---- Blocks ---- */

/* Pivots in a step of Floyd-Warshall, at most `wanted` unless that is 0. */
int64_t tropic_pivot_block(tropic_comm *comm, const tropic_dist_matrix *matrix, int64_t wanted);

/* Terms in a step of a product with the square matrix `b`. */
int64_t tropic_panel_width(tropic_comm *comm, const tropic_dist_matrix *b);

/* Rows, of all ranks together, in a band of a product with `b` that is never held whole. */
int64_t tropic_band_rows(tropic_comm *comm, const tropic_dist_matrix *b);

/* Sources that a rank sweeps at once, if each takes `row_bytes`. Local. */
int64_t tropic_sweep_rows(const tropic_comm *comm, int64_t row_bytes);

/* Rows that one table makes at a time for another to work on, of `rows` in all. Local. */
int64_t tropic_host_band_rows(int64_t rows, int64_t row_bytes, int64_t unit);

/* The most rows that a rank holds at a time, so that all its threads have some, if `room` bytes of
 * host memory allow. Local. */
int64_t tropic_affordable_rows(int64_t row_bytes, double room, bool uses_device);

/* Rows that a rank finishes and writes at a time, of `rows` in all: at most `most` unless that is
 * 0, and in multiples of `unit` where it can be. */
int64_t tropic_chunk_rows(tropic_comm *comm, int64_t rows, int64_t row_bytes, int64_t unit,
                          int64_t most, bool uses_device);

typedef enum tropic_row_use {
    TROPIC_ROWS_PRIVATE, /* written by one rank, if at all */
    TROPIC_ROWS_SHARED,  /* written to a file that ranks share */
    TROPIC_ROWS_SAVED,   /* in a checkpoint, by a job that must be quick to stop */
    TROPIC_ROWS_SUMMED   /* on CPU threads, and never stored */
} tropic_row_use;

/* The least chunk that is efficient, where memory allows it. Local. */
int64_t tropic_least_chunk_rows(tropic_row_use use, int64_t row_bytes, int64_t unit);

#endif
