/* What sparse/kernels.c exports for each instruction set and element type. */
#ifndef TROPIC_CPU_SPARSE_KERNELS_H
#define TROPIC_CPU_SPARSE_KERNELS_H

#include "cpu/sparse/csr.h"

enum { TROPIC_FLAG_BITS = 32, TROPIC_MOST_SPANS = 32 };

typedef struct tropic_sparse_kernels {
    int lanes, panel_cols;

    /* One matrix, whose A has rows for lines and whose C starts at row `top`. B's rows are
     * contiguous, and a vector of each may be read. A witness needs sorted lines, and a k that
     * fits a signed lane. */
    void (*multiply)(const tropic_product *product, const tropic_csr *a, int64_t top);
    /* Gives A bounds, where they can spare a guard. `multiply` then scans B on each call. */
    void (*bound_values)(tropic_semiring semiring, tropic_csr *a, int64_t lines);

    /* For i32 and i64: whether any x[i] is negative or above most[i * step], where step is 0 or 1.
     */
    bool (*any_outside)(const void *x, int64_t count, const void *most, int step);

    /* The rest serve pruning, and take no logical type. Lines are contiguous. */

    /* Element p is in group p mod `groups`, which is whole vectors. False if the line holds a
     * negative factor, for which no bound holds. */
    bool (*group_bests)(tropic_semiring semiring, const void *line, int64_t length, int64_t groups,
                        void *bests);
    /* Finds the element of a rank, where the best has 0, and moves the better ones before it. */
    void (*select)(tropic_semiring semiring, void *bests, int64_t count, int64_t rank,
                   void *chosen);
    /* Lists the elements that beat the threshold, and returns how many; -1 for more than `room`. */
    int64_t (*keep)(tropic_semiring semiring, const void *line, int64_t length,
                    const void *threshold, int64_t room, int32_t *indices, void *values);
    /* Flags and counts the elements in a row of C that lose to the product of their thresholds, or
     * if `strict` tie with it. The columns' thresholds fill whole words of flags. */
    int64_t (*find_doubts)(tropic_semiring semiring, bool strict, const tropic_matrix *c,
                           int64_t row, const void *row_thresholds, const void *col_thresholds,
                           uint32_t *flags);
    /* See prune/spans.h. B has from one span of `panel_cols` to TROPIC_MOST_SPANS. The first finds
     * their bests in some rows of B. The second needs those of all rows. It stops once each span
     * has been formed `most_spans` times on average, and returns the rows of C that are done. */
    void (*span_bests)(const tropic_product *product, int64_t first, int64_t end, void *bests);
    int64_t (*by_spans)(const tropic_product *product, double most_spans, const void *bests,
                        int64_t *formed);
} tropic_sparse_kernels;

const tropic_sparse_kernels *tropic_sparse_kernels_of(tropic_type type);

#endif
