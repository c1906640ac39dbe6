/* Cutoffs and tallies on groups of lanes, for the sources that are compiled for each
 * instruction set and type. */
#ifndef TROPIC_CLOSURE_CPU_LANE_TALLIES_H
#define TROPIC_CLOSURE_CPU_LANE_TALLIES_H

#include "closure/cpu/weights.h"
#include "cpu/simd/vector.h"

#if ELEMENT_IS_FLOAT
typedef double wide, partial;
typedef uint64_t unsigned_partial;
#elif ELEMENT_BITS == 64
typedef int64_t wide, partial;
typedef uint64_t unsigned_partial;
#else
typedef int64_t wide;
typedef int32_t partial; /* sums half words, of at most TALLY_RUN slots */
typedef uint32_t unsigned_partial;
#endif

enum {
    TALLY_RUN = ELEMENT_BITS == 8 ? 64 : 1 << 10, /* counts are as wide as elements */
    TALLY_LANES = (int)LANES < (int)TROPIC_LANES ? (int)LANES : (int)TROPIC_LANES,
    HALF_BITS = 4 * sizeof(partial)
};

typedef partial partials __attribute__((vector_size(LANES * sizeof(partial))));
typedef unsigned_partial partial_bits __attribute__((vector_size(sizeof(partials))));

typedef struct lane_tallies {
    int64_t reached[TROPIC_LANES], finite[TROPIC_LANES];
    wide high[TROPIC_LANES], low[TROPIC_LANES];
    element least[TROPIC_LANES], most[TROPIC_LANES];
} lane_tallies;

TROPIC_INLINE void cut_off(tropic_semiring semiring, element limit, element *values, int64_t count)
{
    const element zero = scalar_zero(semiring);
    if (semiring_minimises(semiring))
        for (int64_t i = 0; i < count; i++)
            values[i] = values[i] > limit ? zero : values[i];
    else
        for (int64_t i = 0; i < count; i++)
            values[i] = values[i] < limit ? zero : values[i];
}

TROPIC_INLINE void clear_tallies(lane_tallies *tallies)
{
    *tallies = (lane_tallies){.reached = {0}};
    for (int lane = 0; lane < TROPIC_LANES; lane++) {
        tallies->least[lane] = ELEMENT_HIGHEST;
        tallies->most[lane] = ELEMENT_LOWEST;
    }
}

TROPIC_INLINE vector load_lanes(const element *from)
{
    return (int)TALLY_LANES == (int)LANES ? vector_load(from)
                                          : vector_load_first(from, TALLY_LANES);
}

/* What one vector of lanes has in a run of slots. */
typedef struct run_tally {
    vector_signed missing, finite;
    vector least, most;
    partials high, low; /* for integers, `low` is the whole sum, which may wrap */
} run_tally;

/* The ends of an integer type stand for its infinities. With `all_count`, it takes every element
 * for finite, and `least` and `most` tell whether that was true. */
TROPIC_INLINE void tally_run(run_tally *run, const element *values, int64_t stride, int64_t slots,
                             element zero, bool all_count)
{
    const vector lowest = vector_broadcast(ELEMENT_LOWEST),
                 highest = vector_broadcast(ELEMENT_HIGHEST);
    run_tally sums = {.least = highest, .most = lowest};
    for (int64_t slot = 0; slot < slots; slot++) {
        vector x = load_lanes(values + slot * stride), up = x, down = x;
        if (!all_count) {
            const mask is_zero = vector_equal(x, vector_broadcast(zero));
            const mask counts =
                ELEMENT_IS_LOGICAL
                    ? (mask)~is_zero
                    : (mask)(~is_zero & vector_less(lowest, x) & vector_less(x, highest));
            sums.missing = vector_count(sums.missing, is_zero);
            sums.finite = vector_count(sums.finite, counts);
            up = vector_select(counts, x, highest);
            down = vector_select(counts, x, lowest);
            x = vector_select(counts, x, vector_broadcast(0));
        }
        const partials wider = __builtin_convertvector(x, partials);
        sums.least = vector_min(up, sums.least);
        sums.most = vector_max(down, sums.most);
        sums.low = ELEMENT_IS_FLOAT ? sums.low + wider
                                    : (partials)((partial_bits)sums.low + (partial_bits)wider);
#if ELEMENT_IS_FLOAT
        sums.high += ELEMENT_BITS == 64 ? wider * 0x1p-64 : (partials){0};
#else
        sums.high += wider >> (int)HALF_BITS;
#endif
    }
    if (all_count)
        sums.finite += (element_signed)slots;
    *run = sums;
}

TROPIC_INLINE void add_run(lane_tallies *restrict tallies, int first, const run_tally *run,
                           int64_t slots)
{
    element_signed missing[LANES], finite[LANES];
    element least[LANES], most[LANES];
    partial high[LANES], low[LANES];
    memcpy(missing, &run->missing, sizeof missing);
    memcpy(finite, &run->finite, sizeof finite);
    memcpy(high, &run->high, sizeof high);
    memcpy(low, &run->low, sizeof low);
    vector_store(least, vector_min(run->least, load_lanes(tallies->least + first)));
    vector_store(most, vector_max(run->most, load_lanes(tallies->most + first)));
    memcpy(tallies->least + first, least, TALLY_LANES * sizeof *least);
    memcpy(tallies->most + first, most, TALLY_LANES * sizeof *most);
    for (int lane = 0; lane < TALLY_LANES; lane++) {
        tallies->reached[first + lane] += slots - missing[lane];
        tallies->finite[first + lane] += finite[lane];
#if ELEMENT_IS_FLOAT
        tallies->high[first + lane] += high[lane];
        tallies->low[first + lane] += low[lane];
#else
        const bool is_narrow = sizeof(partial) < sizeof(wide);
        const wide halves = (wide)(unsigned_partial)((unsigned_partial)low[lane] -
                                                     ((unsigned_partial)high[lane] << HALF_BITS));
        tallies->high[first + lane] += is_narrow ? 0 : high[lane];
        tallies->low[first + lane] += (is_narrow ? (wide)high[lane] * 65536 : 0) + halves;
#endif
    }
}

/* Adds at most TALLY_RUN slots, which are `stride` apart. */
static __attribute__((noinline, unused)) void add_to_tallies(lane_tallies *tallies,
                                                             const element *values, int64_t stride,
                                                             int64_t slots, element zero)
{
    const vector lowest = vector_broadcast(zero == 0 ? 0 : ELEMENT_LOWEST);
    const uint64_t all = UINT64_MAX >> (64 - TALLY_LANES);
    for (int first = 0; first < TROPIC_LANES; first += TALLY_LANES) {
        run_tally run;
        bool counts = !ELEMENT_IS_LOGICAL;
        if (counts) {
            tally_run(&run, values + first, stride, slots, zero, true);
            counts = (mask_bits(vector_less(lowest, run.least) &
                                vector_less(run.most, vector_broadcast(ELEMENT_HIGHEST))) &
                      all) == all;
        }
        if (!counts)
            tally_run(&run, values + first, stride, slots, zero, false);
        add_run(tallies, first, &run, slots);
    }
}

TROPIC_INLINE tropic_tally tally_of_lane(const lane_tallies *tallies, int lane)
{
    tropic_tally tally = {tallies->reached[lane], tallies->finite[lane],
                          .least = widened(tallies->least[lane]),
                          .most = widened(tallies->most[lane])};
#if ELEMENT_IS_FLOAT
    tally.high.real = tallies->high[lane];
    tally.low.real = tallies->low[lane];
#else
    tally.high.whole = tallies->high[lane];
    tally.low.whole = tallies->low[lane];
#endif
    return tally;
}

#endif
