/* Every loop here runs along contiguous elements with one weight, in a form that compilers turn
 * into vector instructions. */
#include "closure/cpu/loops.h"

#include "closure/cpu/lane_tallies.h"
#include "core/arithmetic.h"
#include "cpu/simd/vector.h"

#include <string.h>

/* An edge's weight, which is not the zero. An integer is clamped to low..high before the weight is
 * added, which saturates the sum without a wider type. */
typedef struct factor {
    element weight, low, high;
} factor;

TROPIC_INLINE factor factor_of(element weight)
{
#if ELEMENT_IS_INTEGER
    return (factor){weight, (element)(ELEMENT_LOWEST - (weight < 0 ? weight : 0)),
                    (element)(ELEMENT_HIGHEST - (weight > 0 ? weight : 0))};
#else
    return (factor){weight, ELEMENT_LOWEST, ELEMENT_HIGHEST};
#endif
}

/* Whether saturation alone keeps the zero the zero: true of most weights, and half the work. */
TROPIC_INLINE bool is_plain(tropic_semiring semiring, element weight)
{
    return !ELEMENT_IS_INTEGER || !semiring_adds(semiring) || !scalar_beats(semiring, weight, 0);
}

TROPIC_INLINE element saturating_add(tropic_semiring semiring, bool plain, element x, factor by)
{
    element clamped = x;
    if (!plain || semiring_minimises(semiring))
        clamped = clamped < by.high ? clamped : by.high;
    if (!plain || !semiring_minimises(semiring))
        clamped = clamped > by.low ? clamped : by.low;
    const element sum = (element)(clamped + by.weight);
    return !plain && x == scalar_zero(semiring) ? x : sum;
}

/* x is a sum, so it is no NaN. The term may be one, which then loses every comparison. */
TROPIC_INLINE element term_of(tropic_semiring semiring, bool plain, element x, factor by)
{
    switch (TROPIC_PRODUCT_OF(semiring)) {
    case TROPIC_OP_PLUS:
        return ELEMENT_IS_FLOAT ? (element)(x + by.weight) : saturating_add(semiring, plain, x, by);
    case TROPIC_OP_TIMES:
        return ELEMENT_IS_FLOAT ? (element)(x * by.weight) : scalar_product(semiring, x, by.weight);
    case TROPIC_OP_MIN:
    case TROPIC_OP_MAX:
        return scalar_beats(semiring, x, by.weight) ? by.weight : x;
    case TROPIC_OP_AND:
        return (element)((element_bits)x & (element_bits)by.weight);
    case TROPIC_OP_OR:
        break;
    }
    __builtin_unreachable();
}

TROPIC_INLINE void relax_by(tropic_semiring semiring, bool plain, element *restrict to,
                            const element *restrict from, factor by, int64_t count)
{
    for (int64_t i = 0; i < count; i++) {
        const element term = term_of(semiring, plain, from[i], by);
#if ELEMENT_IS_LOGICAL
        to[i] |= term;
#else
        to[i] = scalar_sum(semiring, to[i], term);
#endif
    }
}

/* to += from * weight. */
TROPIC_INLINE void relax(tropic_semiring semiring, element *restrict to,
                         const element *restrict from, element weight, int64_t count)
{
    if (is_plain(semiring, weight))
        relax_by(semiring, true, to, from, factor_of(weight), count);
    else
        relax_by(semiring, false, to, from, factor_of(weight), count);
}

TROPIC_INLINE void fill(element *to, element value, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        to[i] = value;
}

TROPIC_INLINE int64_t close_tile_in(tropic_semiring semiring, const tropic_matrix *tile)
{
    const int64_t n = tile->rows;
    const element one = scalar_one(semiring);
    for (int64_t i = 0; i < n; i++) {
        element *row = element_at(tile, i, 0);
        for (int64_t j = 0; j < n; j++)
            row[j] = scalar_clean(semiring, row[j]);
        row[i] = scalar_sum(semiring, one, row[i]);
    }
    for (int64_t k = 0; k < n; k++) {
        const element *pivot_row = element_at(tile, k, 0);
        if (pivot_row[k] != one)
            return k;
        for (int64_t i = 0; i < n; i++) {
            element *row = element_at(tile, i, 0);
            if (i != k && row[k] != scalar_zero(semiring))
                relax(semiring, row, pivot_row, row[k], n);
        }
    }
    return -1;
}

static int64_t close_tile(tropic_semiring semiring, const tropic_matrix *tile)
{
    return WITH_CONSTANT_SEMIRING(semiring, close_tile_in, tile);
}

typedef struct lane_ranges {
    element low[TROPIC_LANES], high[TROPIC_LANES];
    int64_t count;
} lane_ranges;

TROPIC_INLINE void widen(lane_ranges *restrict ranges, const element *restrict from, int64_t stride,
                         int64_t count, element zero)
{
    int found = 0;
    for (int64_t lane = 0; lane < count; lane++) {
        const element x = from[lane * stride];
        const element for_low = x == zero ? ELEMENT_HIGHEST : x;
        const element for_high = x == zero ? ELEMENT_LOWEST : x;
        ranges->low[lane] = for_low < ranges->low[lane] ? for_low : ranges->low[lane];
        ranges->high[lane] = for_high > ranges->high[lane] ? for_high : ranges->high[lane];
        found += (x < zero) | (x > zero);
    }
    ranges->count += found;
}

static void scan(tropic_semiring semiring, const tropic_matrix *view, tropic_entry_range *range)
{
    const element zero = scalar_zero(semiring);
    lane_ranges ranges = {.count = 0};
    fill(ranges.low, ELEMENT_HIGHEST, TROPIC_LANES);
    fill(ranges.high, ELEMENT_LOWEST, TROPIC_LANES);
    for (int64_t i = 0; i < view->rows; i++) {
        int64_t j = 0;
        for (; view->col_stride == 1 && j + TROPIC_LANES <= view->cols; j += TROPIC_LANES)
            widen(&ranges, element_at(view, i, j), 1, TROPIC_LANES, zero);
        for (; j < view->cols; j++)
            widen(&ranges, element_at(view, i, j), 1, 1, zero);
    }
    element low = ELEMENT_HIGHEST, high = ELEMENT_LOWEST;
    for (int lane = 0; lane < TROPIC_LANES; lane++) {
        low = ranges.low[lane] < low ? ranges.low[lane] : low;
        high = ranges.high[lane] > high ? ranges.high[lane] : high;
    }
    *range = (tropic_entry_range){widened(low), widened(high), ranges.count};
}

TROPIC_INLINE element *slot_of(const tropic_lanes *group, int64_t slot)
{
    return (element *)group->values + slot * TROPIC_LANES;
}

TROPIC_INLINE void seed(tropic_semiring semiring, const tropic_lanes *group)
{
    for (int64_t lane = 0; lane < group->count; lane++)
        slot_of(group, group->sources[lane])[lane] = scalar_one(semiring);
}

TROPIC_INLINE bool any_reached(const bool *reached, const tropic_csr *steps, int64_t step)
{
    bool any = false;
    for (int64_t e = steps->first[step]; e < steps->first[step + 1]; e++)
        any |= reached[steps->other[e]];
    return any;
}

TROPIC_INLINE void sweep_in(tropic_semiring semiring, const tropic_sweep *sweep,
                            const tropic_lanes *group, bool *reached)
{
    const tropic_csr steps = sweep->steps;
    const element *weights = steps.weights;
    element *values = group->values;
    if (reached) {
        fill(values, scalar_zero(semiring), group->slots * TROPIC_LANES);
        memset(reached, false, (size_t)group->slots);
        for (int64_t lane = 0; lane < group->count; lane++)
            reached[group->sources[lane]] = true;
    }
    seed(semiring, group);
    for (int64_t s = 0; s < steps.count; s++) {
        if (reached) {
            if (!any_reached(reached, &steps, s))
                continue;
            reached[sweep->target[s]] = true;
        }
        element *target = values + (int64_t)sweep->target[s] * TROPIC_LANES;
        element total[TROPIC_LANES];
        for (int lane = 0; lane < TROPIC_LANES; lane++)
            total[lane] = target[lane];
        for (int64_t e = steps.first[s]; e < steps.first[s + 1]; e++)
            relax(semiring, total, values + (int64_t)steps.other[e] * TROPIC_LANES, weights[e],
                  TROPIC_LANES);
        for (int lane = 0; lane < TROPIC_LANES; lane++)
            target[lane] = total[lane];
    }
    seed(semiring, group);
}

static void sweep(tropic_semiring semiring, const tropic_sweep *steps, const tropic_lanes *group,
                  bool *reached)
{
    WITH_CONSTANT_SEMIRING(semiring, sweep_in, steps, group, reached);
}

TROPIC_INLINE void multiply_sparse_in(tropic_semiring semiring, const element *a,
                                      const tropic_matrix *b, element *c)
{
    fill(c, scalar_zero(semiring), b->cols);
    for (int64_t k = 0; k < b->rows; k++)
        if (a[k] != scalar_zero(semiring))
            relax(semiring, c, element_at(b, k, 0), a[k], b->cols);
}

static void multiply_sparse(tropic_semiring semiring, const void *a, const tropic_matrix *b,
                            void *c)
{
    WITH_CONSTANT_SEMIRING(semiring, multiply_sparse_in, a, b, c);
}

/* In each lane, the best edge into a vertex so far. */
typedef struct best_edges {
    element term[TROPIC_LANES], start[TROPIC_LANES]; /* the distances at its two ends */
    int32_t from[TROPIC_LANES];
} best_edges;

TROPIC_INLINE void consider(tropic_semiring semiring, best_edges *restrict best,
                            const element *restrict start, int32_t from, element weight)
{
    const factor by = factor_of(weight);
    for (int lane = 0; lane < TROPIC_LANES; lane++) {
        const element x = start[lane], term = term_of(semiring, false, x, by);
        const bool wins = scalar_beats(semiring, term, best->term[lane]);
        best->term[lane] = wins ? term : best->term[lane];
        best->start[lane] = wins ? x : best->start[lane];
        best->from[lane] = wins ? from : best->from[lane];
    }
}

/* A term that saturates to the zero leaves no trace in the best edge, so this looks for it. */
TROPIC_INLINE void note_reach(tropic_semiring semiring, element *restrict reach,
                              const element *restrict start)
{
    for (int lane = 0; lane < TROPIC_LANES; lane++)
        reach[lane] = scalar_sum(semiring, reach[lane], start[lane]);
}

TROPIC_INLINE void inspect_in(tropic_semiring semiring, const tropic_csr *in_edges,
                              const tropic_lanes *group, int32_t *restrict predecessors,
                              int32_t *findings)
{
    const bool saturates =
        ELEMENT_IS_INTEGER && (semiring_adds(semiring) || semiring_multiplies(semiring));
    const element zero = scalar_zero(semiring), *weights = in_edges->weights;
    const element far_end = semiring_minimises(semiring) ? ELEMENT_LOWEST : ELEMENT_HIGHEST;
    enum { AHEAD = 16 };
    const int64_t last_edge = in_edges->first[in_edges->count] - 1;
    int32_t sources[TROPIC_LANES], found[TROPIC_LANES] = {0};
    for (int lane = 0; lane < TROPIC_LANES; lane++)
        sources[lane] = lane < group->count ? group->sources[lane] : -1;
    for (int32_t v = 0; v < in_edges->count; v++) {
        best_edges best;
        element reach[TROPIC_LANES];
        for (int lane = 0; lane < TROPIC_LANES; lane++) {
            best.term[lane] = best.start[lane] = reach[lane] = zero;
            best.from[lane] = -1;
        }
        for (int64_t e = in_edges->first[v]; e < in_edges->first[v + 1]; e++) {
            const element *start = slot_of(group, in_edges->other[e]);
            const element *later =
                slot_of(group, in_edges->other[tropic_min(e + AHEAD, last_edge)]);
            for (int lane = 0; lane < TROPIC_LANES; lane += 64 / (int)sizeof(element))
                __builtin_prefetch(later + lane);
            consider(semiring, &best, start, in_edges->other[e], weights[e]);
            if (saturates)
                note_reach(semiring, reach, start);
        }
        const element *distance = slot_of(group, v);
        for (int lane = 0; lane < TROPIC_LANES; lane++) {
            const element d = distance[lane];
            const bool has_predecessor = (d != zero) & (sources[lane] != v);
            const bool level = has_predecessor & !scalar_beats(semiring, best.start[lane], d);
            const bool overflows =
                saturates & ((d == far_end) | scalar_beats(semiring, best.term[lane], d) |
                             ((d == zero) & (reach[lane] != zero)));
            found[lane] |=
                (level ? TROPIC_FOUND_LEVEL_STEP : 0) | (overflows ? TROPIC_FOUND_OVERFLOW : 0);
            best.from[lane] = has_predecessor ? best.from[lane] : -1;
        }
        for (int lane = 0; predecessors && lane < TROPIC_LANES; lane++)
            predecessors[(int64_t)v * TROPIC_LANES + lane] = best.from[lane];
    }
    for (int64_t lane = 0; lane < group->count; lane++)
        findings[lane] = found[lane];
}

static void inspect(tropic_semiring semiring, const tropic_csr *in_edges, const tropic_lanes *group,
                    int32_t *predecessors, int32_t *findings)
{
    WITH_CONSTANT_SEMIRING(semiring, inspect_in, in_edges, group, predecessors, findings);
}

static void cut_row(tropic_semiring semiring, tropic_weight limit, void *row, int64_t count)
{
    cut_off(semiring, narrowed(limit), row, count);
}

static tropic_tally tally_row(tropic_semiring semiring, const void *row, int64_t count)
{
    const element *values = row, zero = scalar_zero(semiring);
    const int64_t slots = count / TROPIC_LANES;
    lane_tallies tallies;
    clear_tallies(&tallies);
    for (int64_t slot = 0; slot < slots; slot += TALLY_RUN)
        add_to_tallies(&tallies, values + slot * TROPIC_LANES, TROPIC_LANES,
                       tropic_min(TALLY_RUN, slots - slot), zero);
    element rest[TROPIC_LANES];
    for (int64_t lane = 0, at = slots * TROPIC_LANES; lane < TROPIC_LANES; lane++, at++)
        rest[lane] = at < count ? values[at] : zero;
    add_to_tallies(&tallies, rest, TROPIC_LANES, 1, zero);
    tropic_tally total = {0};
    for (int lane = 0; lane < TROPIC_LANES; lane++) {
        const tropic_tally part = tally_of_lane(&tallies, lane);
        tropic_merge_tallies(ELEMENT_IS_FLOAT, &total, &part);
    }
    return total;
}

const tropic_closure_loops TROPIC_KERNEL(tropic_closure_loops) = {
    close_tile, scan, sweep, multiply_sparse, inspect, cut_row, tally_row};
