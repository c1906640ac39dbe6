/* The kernels on fronts. Part of tree_loops.c. */
#ifndef TROPIC_CLOSURE_CPU_FRONT_LOOPS_H
#define TROPIC_CLOSURE_CPU_FRONT_LOOPS_H

#include "closure/cpu/tree_loops.h"
#include "core/arithmetic.h"
#include "cpu/simd/vector.h"

#include <string.h>

static void fill(element *to, element value, int64_t count)
{
    const vector copies = vector_broadcast(value);
    int64_t i = 0;
    for (; i + LANES <= count; i += LANES)
        vector_store(to + i, copies);
    if (i < count)
        vector_store_first(to + i, (int)(count - i), copies);
}

static void load_edges(tropic_semiring semiring, const tropic_edges *edges,
                       const int64_t *arc_of_edge, int64_t count, void *weights)
{
    const element *given = edges->weights, unit = ELEMENT_IS_LOGICAL ? ELEMENT_HIGHEST : 1;
    element *arcs = weights;
    fill(arcs, scalar_zero(semiring), count);
    for (int64_t e = 0; e < edges->count; e++)
        if (arc_of_edge[e] >= 0)
            arcs[arc_of_edge[e]] =
                scalar_sum(semiring, arcs[arc_of_edge[e]], given ? given[e] : unit);
}

static void exchange_arcs(tropic_semiring semiring, const tropic_front *front, int64_t pivots,
                          const tropic_arcs *arcs, int64_t first, int64_t down, bool stores)
{
    const int64_t size = front->size;
    element *values = front->entries.weights, *weights = arcs->weights;
    int32_t *middles = front->entries.middles;
    if (!stores)
        fill(values, scalar_zero(semiring), size * size);
    if (!stores && middles)
        memset(middles, 0, (size_t)(size * size) * sizeof *middles);
    for (int64_t k = 0, arc = first; k < pivots; k++)
        for (int64_t i = k + 1; i < size; i++, arc++) {
            const int64_t across = k * size + i, below = i * size + k;
            if (!stores) {
                values[across] = weights[arc];
                values[below] = weights[down + arc];
                continue;
            }
            weights[arc] = values[across];
            weights[down + arc] = values[below];
            if (middles) {
                arcs->middles[arc] = middles[across];
                arcs->middles[down + arc] = middles[below];
            }
        }
}

TROPIC_INLINE void extend_add_in(tropic_semiring semiring, const tropic_front *child,
                                 int64_t pivots, const int32_t *restrict places,
                                 const tropic_front *parent)
{
    const int64_t count = child->size - pivots;
    for (int64_t i = 0; i < count; i++) {
        const int64_t start = (pivots + i) * child->size + pivots, row = places[i] * parent->size;
        const element *restrict from = (const element *)child->entries.weights + start;
        element *restrict to = (element *)parent->entries.weights + row;
        if (child->entries.middles) {
            const int32_t *restrict middles = child->entries.middles + start;
            int32_t *restrict kept = parent->entries.middles + row;
            for (int64_t j = 0; j < count; j++) {
                const int32_t wins = -(int32_t)scalar_beats(semiring, from[j], to[places[j]]);
                kept[places[j]] = (middles[j] & wins) | (kept[places[j]] & ~wins);
            }
        }
        for (int64_t j = 0; j < count; j++)
            to[places[j]] = scalar_sum(semiring, to[places[j]], from[j]);
    }
}

/* It only takes sums, so one semiring serves for each direction. */
static void extend_add(tropic_semiring semiring, const tropic_front *child, int64_t pivots,
                       const int32_t *places, const tropic_front *parent)
{
    if (ELEMENT_IS_LOGICAL)
        extend_add_in(TROPIC_OR_AND, child, pivots, places, parent);
    else if (semiring_minimises(semiring))
        extend_add_in(TROPIC_MIN_PLUS, child, pivots, places, parent);
    else
        extend_add_in(TROPIC_MAX_PLUS, child, pivots, places, parent);
}

TROPIC_INLINE uint64_t changed_lanes(vector before, vector after, int64_t count)
{
    return ~mask_bits(vector_equal(before, after)) & (UINT64_MAX >> (64 - count));
}

TROPIC_INLINE void note_middles(int32_t *restrict middles, uint64_t lanes, int32_t middle)
{
#if VECTOR_BYTES == 64
    for (int part = 0; part < LANES; part += 16)
        _mm512_mask_storeu_epi32(middles + part, (__mmask16)(lanes >> part),
                                 _mm512_set1_epi32(middle));
#else
    for (; lanes; lanes &= lanes - 1)
        middles[__builtin_ctzll(lanes)] = middle;
#endif
}

/* Row i gains the paths through pivot k, in the columns from k + 1 to `limit`. */
TROPIC_INLINE void update_row(tropic_semiring semiring, const tropic_front *front, int64_t i,
                              int64_t k, int64_t limit)
{
    element *row = (element *)front->entries.weights + i * front->size;
    const element *pivot_row = (element *)front->entries.weights + k * front->size;
    int32_t *middles = front->entries.middles;
    if (row[k] == scalar_zero(semiring))
        return;
    const vector weight = vector_broadcast(row[k]);
    for (int64_t j = k + 1; j < limit; j += LANES) {
        const int count = (int)tropic_min(LANES, limit - j);
        const bool is_whole = count == LANES;
        const vector old = is_whole ? vector_load(row + j) : vector_load_first(row + j, count);
        const vector onward =
            is_whole ? vector_load(pivot_row + j) : vector_load_first(pivot_row + j, count);
        const vector sum = vector_sum(semiring, old, vector_product(semiring, onward, weight));
        if (is_whole)
            vector_store(row + j, sum);
        else
            vector_store_first(row + j, count, sum);
        if (middles)
            note_middles(middles + i * front->size + j, changed_lanes(old, sum, count),
                         front->first_node + (int32_t)k + 1);
    }
}

TROPIC_INLINE int64_t eliminate_in(tropic_semiring semiring, const tropic_front *given,
                                   int64_t first, int64_t end, int64_t limit)
{
    enum { BAND = 32 };
    const tropic_front front = *given;
    const element one = scalar_one(semiring), *values = front.entries.weights;
    /* The pivots' own rows come first. A band of the others stays in the cache for all pivots. */
    for (int64_t top = first, bottom = end; top < front.size;
         top = bottom, bottom = tropic_min(bottom + BAND, front.size))
        for (int64_t k = first; k < end; k++) {
            if (top == first && scalar_sum(semiring, one, values[k * (front.size + 1)]) != one)
                return k;
            for (int64_t i = tropic_max(top, k + 1); i < bottom; i++)
                update_row(semiring, &front, i, k, top == first ? front.size : limit);
        }
    return -1;
}

static int64_t eliminate(tropic_semiring semiring, const tropic_front *front, int64_t first,
                         int64_t end, int64_t limit)
{
    return WITH_CONSTANT_SEMIRING(semiring, eliminate_in, front, first, end, limit);
}

#endif
