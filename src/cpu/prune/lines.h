/* The loops of pruning over one line: a row of A or a column of B, made contiguous. */
#ifndef TROPIC_CPU_PRUNE_LINES_H
#define TROPIC_CPU_PRUNE_LINES_H

#include "cpu/kernels/epilogue.h"

/* In this file `order` is a constant semiring with the product's sum. */
#define WITH_CONSTANT_ORDER(semiring, function, ...)                       \
    (semiring_minimises(semiring) ? function(TROPIC_MIN_PLUS, __VA_ARGS__) \
                                  : function(TROPIC_MAX_PLUS, __VA_ARGS__))

/* The lanes past the end hold `filler`. */
OUT_OF_LINE vector load_end(const element *from, int64_t count, element filler)
{
    element lanes[LANES];
    for (int lane = 0; lane < LANES; lane++)
        lanes[lane] = lane < count ? from[lane] : filler;
    return vector_load(lanes);
}

TROPIC_INLINE bool sum_groups(tropic_semiring order, element zero, const element *line,
                              int64_t length, int64_t groups, element *bests)
{
    const vector nought = vector_broadcast(0);
    mask negative = vector_less(nought, nought);
    for (int64_t first = 0; first < length; first += groups) {
        const int64_t whole = tropic_min(groups, (length - first) / LANES * LANES);
        for (int64_t g = 0; g < groups; g += LANES) {
            const vector x = g < whole ? vector_load(line + first + g)
                                       : load_end(line + tropic_min(first + g, length),
                                                  length - first - g, zero);
            const vector so_far = first ? vector_load(bests + g) : vector_broadcast(zero);
            vector_store(bests + g, vector_absorb(order, so_far, x));
            negative |= vector_less(x, nought);
        }
    }
    return mask_bits(negative) != 0;
}

static bool group_bests(tropic_semiring semiring, const void *line, int64_t length, int64_t groups,
                        void *bests)
{
    const bool any_negative = WITH_CONSTANT_ORDER(semiring, sum_groups, scalar_zero(semiring), line,
                                                  length, groups, bests);
    return !(any_negative && semiring_multiplies(semiring));
}

/* Moves to the front those that beat the pivot, or else those that it does not beat. A branch on
 * the comparison would be mispredicted half the time. */
TROPIC_INLINE int64_t partition(tropic_semiring order, bool strict, element *x, int64_t count,
                                element pivot)
{
    int64_t front = 0;
    for (int64_t i = 0; i < count; i++) {
        const element next = x[i];
        x[i] = x[front];
        x[front] = next;
        front += strict ? scalar_beats(order, next, pivot) : !scalar_beats(order, pivot, next);
    }
    return front;
}

TROPIC_INLINE element quickselect(tropic_semiring order, element *x, int64_t count, int64_t rank)
{
    for (;;) {
        /* The median of three, from places that the last round's order says nothing about. */
        const element u = x[count / 4], v = x[count / 2], w = x[count - 1 - count / 4];
        const element better = scalar_sum(order, u, v), worse = better == u ? v : u;
        const element pivot = scalar_sum(order, worse, scalar_beats(order, w, better) ? better : w);
        int64_t front = partition(order, true, x, count, pivot);
        if (rank < front) {
            count = front;
            continue;
        }
        if (front == 0) {
            front = partition(order, false, x, count, pivot);
            if (rank < front)
                return pivot;
        }
        x += front;
        count -= front;
        rank -= front;
    }
}

static void select_rank(tropic_semiring semiring, void *bests, int64_t count, int64_t rank,
                        void *chosen)
{
    *(element *)chosen = WITH_CONSTANT_ORDER(semiring, quickselect, bests, count, rank);
}

TROPIC_INLINE int64_t list_better(tropic_semiring order, const element *line, int64_t length,
                                  element threshold, int64_t room, int32_t *indices,
                                  element *values)
{
    const vector limit = vector_broadcast(threshold);
    int64_t count = 0;
    for (int64_t first = 0; first < length; first += 64) {
        uint64_t kept = 0;
        if (first + 64 <= length) {
            for (int p = 0; p < 64; p += LANES)
                kept |= mask_bits(vector_beats(order, vector_load(line + first + p), limit)) << p;
        } else {
            for (int p = 0; first + p < length; p += LANES) {
                const vector x = load_end(line + first + p, length - first - p, threshold);
                kept |= mask_bits(vector_beats(order, x, limit)) << p;
            }
        }
        for (; kept; kept &= kept - 1, count++) {
            if (count == room)
                return -1;
            indices[count] = (int32_t)(first + __builtin_ctzll(kept));
            values[count] = line[indices[count]];
        }
    }
    return count;
}

static int64_t keep_better(tropic_semiring semiring, const void *line, int64_t length,
                           const void *threshold, int64_t room, int32_t *indices, void *values)
{
    return WITH_CONSTANT_ORDER(semiring, list_better, line, length, *(const element *)threshold,
                               room, indices, values);
}

/* No term that was left out beats the bound. A bound of the zero leaves no doubt, since such a term
 * is nobody's witness. */
TROPIC_INLINE int64_t flag_doubts(tropic_semiring semiring, bool strict, const element *c,
                                  int64_t step, int64_t cols, element row_threshold,
                                  const element *col_thresholds, uint32_t *flags)
{
    const vector y = vector_broadcast(row_threshold), zero = vector_zero(semiring);
    const uint64_t ties_count = strict ? UINT64_MAX : 0;
    int64_t doubts = 0;
    for (int64_t left = 0; left < cols; left += TROPIC_FLAG_BITS) {
        uint32_t word = 0;
        for (int64_t j = left; j < tropic_min(cols, left + TROPIC_FLAG_BITS); j += LANES) {
            const int count = lanes_within(cols - j);
            const vector bound = vector_product(semiring, vector_load(col_thresholds + j), y);
            const vector sum = gather(c + j * step, step, count);
            const uint64_t open = mask_bits(vector_beats(semiring, bound, sum)) |
                                  (ties_count & mask_bits(vector_equal(bound, sum) &
                                                          vector_beats(semiring, bound, zero)));
            word |= (uint32_t)((open & bits_below(count)) << (j - left));
        }
        flags[left / TROPIC_FLAG_BITS] = word;
        doubts += word ? __builtin_popcount(word) : 0;
    }
    return doubts;
}

static int64_t find_doubts(tropic_semiring semiring, bool strict, const tropic_matrix *c,
                           int64_t row, const void *row_thresholds, const void *col_thresholds,
                           uint32_t *flags)
{
    return WITH_CONSTANT_SEMIRING(semiring, flag_doubts, strict, element_at(c, row, 0),
                                  c->col_stride, c->cols, ((const element *)row_thresholds)[row],
                                  col_thresholds, flags);
}

#endif
