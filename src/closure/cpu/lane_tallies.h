/* Cutoffs and tallies on groups of lanes, for the sources that are compiled for each type. */
#ifndef TROPIC_CLOSURE_CPU_LANE_TALLIES_H
#define TROPIC_CLOSURE_CPU_LANE_TALLIES_H

#include "closure/kernels.h"
#include "cpu/simd/scalar.h"

#if ELEMENT_IS_FLOAT
typedef double wide, partial;
#elif ELEMENT_BITS == 64
typedef int64_t wide, partial;
#else
typedef int64_t wide;
typedef int32_t partial; /* sums half words, of at most TALLY_RUN slots */
#endif

enum { TALLY_RUN = 1 << 14, HALF_BITS = 4 * sizeof(partial) };

typedef struct lane_tallies {
    int64_t reached[TROPIC_LANES], finite[TROPIC_LANES];
    wide high[TROPIC_LANES], low[TROPIC_LANES];
    element least[TROPIC_LANES], most[TROPIC_LANES];
} lane_tallies;

TROPIC_INLINE tropic_weight widened(element x)
{
    return ELEMENT_IS_FLOAT ? (tropic_weight){.real = (double)x}
                            : (tropic_weight){.whole = (int64_t)x};
}

TROPIC_INLINE element narrowed(tropic_weight x)
{
    return ELEMENT_IS_FLOAT ? (element)x.real : (element)x.whole;
}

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

/* Adds at most TALLY_RUN slots. The ends of an integer type stand for its infinities. */
static __attribute__((noinline, unused)) void add_to_tallies(lane_tallies *restrict tallies,
                                                             const element *restrict values,
                                                             int64_t slots, element zero)
{
#if ELEMENT_BITS == 64
    typedef int64_t counter;
#else
    typedef int32_t counter;
#endif
    counter reached[TROPIC_LANES] = {0}, finite[TROPIC_LANES] = {0};
    partial high[TROPIC_LANES] = {0}, low[TROPIC_LANES] = {0};
    element least[TROPIC_LANES], most[TROPIC_LANES];
    for (int lane = 0; lane < TROPIC_LANES; lane++) {
        least[lane] = tallies->least[lane];
        most[lane] = tallies->most[lane];
    }
    for (int64_t slot = 0; slot < slots; slot++)
        for (int lane = 0; lane < TROPIC_LANES; lane++) {
            const element x = values[slot * TROPIC_LANES + lane];
            const bool counts = (x != zero) & (ELEMENT_IS_LOGICAL ||
                                               ((x != ELEMENT_HIGHEST) & (x != ELEMENT_LOWEST)));
            const element up = counts ? x : ELEMENT_HIGHEST, down = counts ? x : ELEMENT_LOWEST;
            const element kept = counts ? x : 0;
            reached[lane] += x != zero;
            finite[lane] += counts;
            least[lane] = up < least[lane] ? up : least[lane];
            most[lane] = down > most[lane] ? down : most[lane];
#if ELEMENT_IS_FLOAT
            high[lane] += ELEMENT_BITS == 64 ? kept * 0x1p-64 : 0;
            low[lane] += kept;
#else
            high[lane] += (partial)kept >> HALF_BITS;
            low[lane] += (partial)kept & (((partial)1 << HALF_BITS) - 1);
#endif
        }
    for (int lane = 0; lane < TROPIC_LANES; lane++) {
        const bool is_split = sizeof(partial) < sizeof(wide);
        tallies->reached[lane] += reached[lane];
        tallies->finite[lane] += finite[lane];
        tallies->high[lane] += is_split ? 0 : high[lane];
        tallies->low[lane] += (is_split ? (wide)high[lane] * 65536 : 0) + low[lane];
        tallies->least[lane] = least[lane];
        tallies->most[lane] = most[lane];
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
