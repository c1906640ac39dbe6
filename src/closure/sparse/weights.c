#include "closure/sparse/weights.h"

static inline __attribute__((always_inline)) tropic_weight_profile
profile(tropic_algebra algebra, const tropic_edges *edges)
{
    tropic_weight_profile found = {algebra.one, algebra.one, .is_uniform = true,
                                   .improving_loop = -1};
    bool is_first = true;
    for (int64_t e = 0; e < edges->count; e++) {
        const tropic_weight weight = tropic_edge_weight(&algebra, edges, e);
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
    }
    found.improves = tropic_beats(&algebra, found.best, algebra.one);
    return found;
}

tropic_weight_profile tropic_profile_weights(const tropic_algebra *algebra,
                                             const tropic_edges *edges)
{
    return TROPIC_WITH_USUAL_TYPES(algebra, profile, edges);
}
