/* The CPU's closure kernels on one thread. One set for each instruction set and element type. */
#ifndef TROPIC_CLOSURE_CPU_LOOPS_H
#define TROPIC_CLOSURE_CPU_LOOPS_H

#include "closure/kernels.h"

/* These mirror tropic_closure_kernels, but lanes are one group, and A and C are one row. */
typedef struct tropic_closure_loops {
    /* Returns the pivot on an improving cycle, or -1. */
    int64_t (*close_tile)(tropic_semiring semiring, const tropic_matrix *tile);
    void (*scan)(tropic_semiring semiring, const tropic_matrix *view, tropic_entry_range *range);
    /* Starts afresh if given a flag for each slot, by which it skips what no source reaches. */
    void (*sweep)(tropic_semiring semiring, const tropic_sweep *sweep, const tropic_lanes *group,
                  bool *reached);
    void (*multiply_sparse)(tropic_semiring semiring, const void *a, const tropic_matrix *b,
                            void *c);
    void (*inspect)(tropic_semiring semiring, const tropic_csr *in_edges, const tropic_lanes *group,
                    int32_t *predecessors, int32_t *findings);
    void (*cut_row)(tropic_semiring semiring, tropic_weight limit, void *row, int64_t count);
    tropic_tally (*tally_row)(tropic_semiring semiring, const void *row, int64_t count);
} tropic_closure_loops;

#endif
