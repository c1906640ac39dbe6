/* The figures of a row of distances, which kernels keep while the row is at hand. */
#ifndef TROPIC_CLOSURE_TALLY_H
#define TROPIC_CLOSURE_TALLY_H

#include "core/semiring.h"

/* One element, widened: `real` for the float types, and `whole` for the rest. */
typedef union tropic_weight {
    double real;
    int64_t whole;
} tropic_weight;

/* A distance worse than the limit counts as no path. */
typedef struct tropic_cutoff {
    bool applies;
    tropic_weight limit;
} tropic_cutoff;

/* A zeroed one is empty. All but `reached` is over the finite distances. Integers sum to
 * high * 2^32 + low. Floats sum to low; in case that overflows, high is the sum times 2^-64. */
typedef struct tropic_tally {
    int64_t reached, finite;
    tropic_weight high, low, least, most;
} tropic_tally;

static inline void tropic_merge_tallies(bool real, tropic_tally *total, const tropic_tally *part)
{
    total->reached += part->reached;
    if (part->finite == 0)
        return;
    if (total->finite == 0 ||
        (real ? part->least.real < total->least.real : part->least.whole < total->least.whole))
        total->least = part->least;
    if (total->finite == 0 ||
        (real ? part->most.real > total->most.real : part->most.whole > total->most.whole))
        total->most = part->most;
    total->finite += part->finite;
    if (real) {
        total->high.real += part->high.real;
        total->low.real += part->low.real;
    } else {
        total->high.whole += part->high.whole;
        total->low.whole += part->low.whole;
    }
}

#ifndef __cplusplus
static inline __int128 tropic_whole_sum(const tropic_tally *tally)
{
    return (__int128)tally->high.whole * 0x100000000 + tally->low.whole;
}

static inline long double tropic_real_sum(const tropic_tally *tally)
{
    return isfinite(tally->low.real) ? tally->low.real : tally->high.real * 0x1p64L;
}
#endif

#endif
