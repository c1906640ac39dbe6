#include "closure/sparse/weights.h"

/* Returns the first edge from `e` whose weight is not between these two, or else their count. */
static inline __attribute__((always_inline)) int64_t skip_between(tropic_algebra algebra,
                                                                  const tropic_edges *edges,
                                                                  int64_t e, tropic_weight low,
                                                                  tropic_weight high)
{
    enum { BLOCK = 16 };
    const int64_t count = edges->count;
    for (const double *reals = edges->weights; algebra.type == TROPIC_F64 && e + BLOCK <= count;
         e += BLOCK) {
        typedef double pair __attribute__((vector_size(16), aligned(8), may_alias));
        typedef int32_t answers __attribute__((vector_size(16)));
        answers inside = {-1, -1, -1, -1};
        for (const pair *x = (const pair *)(reals + e); x < (const pair *)(reals + e + BLOCK); x++)
            inside &= (answers)(*x >= low.real) & (answers)(*x <= high.real);
        if (!(inside[0] & inside[2]))
            break;
    }
    for (; e < count; e++) {
        const tropic_weight weight = tropic_weight_at(&algebra, edges->weights, e);
        if (algebra.is_real ? weight.real < low.real || weight.real > high.real
                            : weight.whole < low.whole || weight.whole > high.whole)
            break;
    }
    return e;
}

static inline __attribute__((always_inline)) tropic_weight_profile
profile(tropic_algebra algebra, const tropic_edges *edges)
{
    tropic_weight_profile found = {algebra.one, algebra.one, .is_uniform = true,
                                   .improving_loop = -1};
    bool is_first = true;
    for (int64_t e = 0; e < edges->count; e++) {
        const tropic_weight weight = tropic_edge_weight(&algebra, edges, e);
        found.has_zero |= tropic_is_zero(&algebra, weight);
        if (edges->from[e] == edges->to[e]) {
            if (found.improving_loop < 0 && tropic_beats(&algebra, weight, algebra.one))
                found.improving_loop = edges->from[e];
            continue;
        }
        if (tropic_is_zero(&algebra, weight))
            continue;
        found.is_uniform &= is_first || weight.whole == found.best.whole;
        if (is_first || tropic_beats(&algebra, weight, found.best))
            found.best = weight;
        if (is_first || tropic_beats(&algebra, found.worst, weight))
            found.worst = weight;
        is_first = false;
        if (!edges->weights || tropic_beats(&algebra, found.best, algebra.one))
            continue;
        const tropic_weight low = algebra.sum == TROPIC_OP_MAX ? found.worst : found.best;
        const tropic_weight high = algebra.sum == TROPIC_OP_MIN ? found.worst : found.best;
        e = skip_between(algebra, edges, e + 1, low, high) - 1;
    }
    found.improves = tropic_beats(&algebra, found.best, algebra.one);
    return found;
}

tropic_weight_profile tropic_profile_weights(const tropic_algebra *algebra,
                                             const tropic_edges *edges)
{
    return TROPIC_WITH_USUAL_TYPES(algebra, profile, edges);
}
