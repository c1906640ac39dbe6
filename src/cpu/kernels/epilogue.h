/* What all kernels share: the epilogue, which merges results into C, and ragged loads. */
#ifndef TROPIC_CPU_KERNELS_EPILOGUE_H
#define TROPIC_CPU_KERNELS_EPILOGUE_H

#include "core/arithmetic.h"
#include "core/backend.h"
#include "cpu/simd/vector.h"
#include "cpu/tuning.h"

#define OUT_OF_LINE static __attribute__((noinline, unused))

/* Whether callers can ask for witnesses, and for counts. */
#define HAS_WITNESS (!ELEMENT_IS_LOGICAL || ELEMENT_BITS == 8)
#define HAS_COUNTS (!ELEMENT_IS_LOGICAL)

/* Into L2, for a use that is some way off. */
TROPIC_INLINE void prefetch_far(const element *address)
{
    __builtin_prefetch(address, 0, 2);
}

TROPIC_INLINE int lanes_within(int64_t count)
{
    return (int)tropic_min(count, LANES);
}

TROPIC_INLINE uint64_t bits_below(int count)
{
    return count < 64 ? (UINT64_C(1) << count) - 1 : UINT64_MAX;
}

OUT_OF_LINE vector gather_ragged(const element *from, int64_t step, int count)
{
    if (step == 1)
        return vector_load_first(from, count);
    element lanes[LANES] = {0};
    for (int lane = 0; lane < count; lane++)
        lanes[lane] = from[lane * step];
    return vector_load(lanes);
}

OUT_OF_LINE void scatter_ragged(element *to, int64_t step, int count, vector x)
{
    if (step == 1) {
        vector_store_first(to, count, x);
        return;
    }
    element lanes[LANES];
    vector_store(lanes, x);
    for (int lane = 0; lane < count; lane++)
        to[lane * step] = lanes[lane];
}

/* `count` elements that lie `step` apart. The other lanes hold the number 0. */
TROPIC_INLINE vector gather(const element *from, int64_t step, int count)
{
    return step == 1 && count == LANES ? vector_load(from) : gather_ragged(from, step, count);
}

TROPIC_INLINE void scatter(element *to, int64_t step, int count, vector x)
{
    if (step == 1 && count == LANES)
        vector_store(to, x);
    else
        scatter_ragged(to, step, count, x);
}

/* A vector that holds the position of a term in each lane, as an integer. */
TROPIC_INLINE vector positions(int64_t position)
{
    return (vector)((element_signed)position - (vector_signed){0});
}

/* Whether the terms from `first` on must be summed into what C holds. */
TROPIC_INLINE bool builds_on_c(const tropic_product *product, int64_t first)
{
    return product->accumulate || first > 0;
}

/* How sums of further terms compare with a vector of C, as a bit for each lane. */
typedef struct outcome {
    uint64_t wins, ties; /* the zero never ties */
} outcome;

/* Sums `best` into `count` elements of C, from (row, col). */
TROPIC_INLINE outcome merge_values(const tropic_product *product, int64_t first, int64_t row,
                                   int64_t col, int count, vector best)
{
    const tropic_semiring semiring = product->semiring;
    const int64_t step = product->c.col_stride;
    const vector zero = vector_zero(semiring);
    element *c = element_at(&product->c, row, col);
    const vector old =
        builds_on_c(product, first) ? vector_clean(semiring, gather(c, step, count)) : zero;
    scatter(c, step, count, vector_sum(semiring, old, best));
    return (outcome){mask_bits(vector_beats(semiring, best, old)) & bits_below(count),
                     mask_bits(vector_equal(best, old) & ~vector_equal(best, zero)) &
                         bits_below(count)};
}

/* Sums rows of results, each of whole vectors, into a block of C. */
OUT_OF_LINE void merge_block(const tropic_product *product, int64_t first, int64_t row, int64_t col,
                             int64_t rows, int64_t cols, const element *best, int64_t stride)
{
    for (int64_t i = 0; i < rows; i++)
        for (int64_t j = 0; j < cols; j += LANES)
            merge_values(product, first, row + i, col + j, lanes_within(cols - j),
                         vector_load(best + i * stride + j));
}

/* Whether the witnesses still hold nothing that counts. */
TROPIC_INLINE bool witnesses_are_fresh(const tropic_product *product, int64_t first)
{
    return first == 0 && !product->merge_witness;
}

/* Lane l of `found` is where, counted from `first`, a term attained the lane's result. */
TROPIC_INLINE void merge_witnesses(const tropic_product *product, int64_t first, int64_t row,
                                   int64_t col, int count, outcome result, vector found)
{
    const int64_t step = product->witness.col_stride;
    const int32_t base = (int32_t)(product->witness_offset + first);
    int32_t *witness = witness_at(&product->witness, row, col);
    element_signed lanes[LANES];
    memcpy(lanes, &found, sizeof lanes);
    if (result.wins == bits_below(LANES) && step == 1) {
        for (int lane = 0; lane < LANES; lane++)
            witness[lane] = base + (int32_t)lanes[lane];
        return;
    }
    if (witnesses_are_fresh(product, first))
        for (int lane = 0; lane < count; lane++)
            witness[lane * step] = -1;
    for (uint64_t left = result.wins | (product->merge_witness ? result.ties : 0); left;
         left &= left - 1) {
        const int lane = __builtin_ctzll(left);
        const int32_t ours = base + (int32_t)lanes[lane];
        if (result.wins >> lane & 1 || ours < witness[lane * step])
            witness[lane * step] = ours;
    }
}

OUT_OF_LINE outcome merge_result(const tropic_product *product, int64_t first, int64_t row,
                                 int64_t col, int count, vector best, vector found)
{
    const outcome result = merge_values(product, first, row, col, count, best);
    if (product->witness.data)
        merge_witnesses(product, first, row, col, count, result, found);
    return result;
}

#endif
