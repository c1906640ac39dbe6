/* Counts on vectors, for every kernel that counts. A count is a double, whatever the element. */
#ifndef TROPIC_CPU_KERNELS_COUNTS_H
#define TROPIC_CPU_KERNELS_COUNTS_H

#include "cpu/kernels/epilogue.h"

enum {
    /* A vector of elements needs this many vectors of counts. */
    COUNT_VECTORS = 64 / ELEMENT_BITS,
    COUNT_LANES = VECTOR_BYTES / (int)sizeof(double)
};

typedef double count_vector __attribute__((vector_size(VECTOR_BYTES)));

#if HAS_COUNTS

TROPIC_INLINE count_vector load_counts(const double *from)
{
    count_vector counts;
    __builtin_memcpy(&counts, from, sizeof counts);
    return counts;
}

/* The counts in the lanes whose bits are set, and 0 in the rest. */
TROPIC_INLINE count_vector chosen_counts(uint64_t bits, count_vector counts)
{
#if VECTOR_BYTES == 64
    return (count_vector)_mm512_maskz_mov_pd((__mmask8)bits, (__m512d)counts);
#else
    typedef int32_t halves __attribute__((vector_size(VECTOR_BYTES)));
    halves lane_bits = {0};
    TROPIC_UNROLLED
    for (int half = 0; half < 2 * COUNT_LANES; half++)
        lane_bits[half] = 1 << half / 2;
    return (count_vector)((halves)counts & (((int32_t)bits & lane_bits) == lane_bits));
#endif
}

/* total + x y in the lanes whose bits are set. */
TROPIC_INLINE count_vector add_chosen_products(count_vector total, uint64_t bits, double x,
                                               count_vector y)
{
#if VECTOR_BYTES == 64
    return (count_vector)_mm512_mask3_fmadd_pd(_mm512_set1_pd(x), (__m512d)y, (__m512d)total,
                                               (__mmask8)bits);
#else
    return total + chosen_counts(bits, x * y);
#endif
}

/* One more term, with so many `ways`. Counts gathered while the sum is the zero are dropped later.
 */
TROPIC_INLINE void count_term(tropic_semiring semiring, vector term,
                              const count_vector ways[COUNT_VECTORS], vector sum,
                              count_vector totals[COUNT_VECTORS])
{
    const uint64_t wins = mask_bits(vector_beats(semiring, term, sum));
    const uint64_t attains = wins | mask_bits(vector_equal(term, sum));
    TROPIC_UNROLLED
    for (int t = 0; t < COUNT_VECTORS; t++)
        totals[t] = chosen_counts(~wins >> t * COUNT_LANES, totals[t]) +
                    chosen_counts(attains >> t * COUNT_LANES, ways[t]);
}

/* Follows merge_result for the same `cols` elements of C, and takes its outcome. */
OUT_OF_LINE void merge_counts(const tropic_product *product, int64_t row, int64_t col, int cols,
                              outcome result, const double fresh[LANES])
{
    const vector sums = gather(element_at(&product->c, row, col), product->c.col_stride, cols);
    const uint64_t real = ~mask_bits(vector_equal(sums, vector_zero(product->semiring)));
    const uint64_t kept = real & ~result.wins, added = result.wins | result.ties;
    const int64_t step = product->c_counts.col_stride;
    double *counts = count_at(&product->c_counts, row, col);
    if (step != 1 || cols < LANES) {
        for (int lane = 0; lane < cols; lane++)
            counts[lane * step] = (kept >> lane & 1 ? counts[lane * step] : 0) +
                                  (added >> lane & 1 ? fresh[lane] : 0);
        return;
    }
    TROPIC_UNROLLED
    for (int at = 0; at < LANES; at += COUNT_LANES) {
        const count_vector sum = chosen_counts(kept >> at, load_counts(counts + at)) +
                                 chosen_counts(added >> at, load_counts(fresh + at));
        __builtin_memcpy(counts + at, &sum, sizeof sum);
    }
}

#endif

#endif
