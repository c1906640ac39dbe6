/* Skims along the paths that the arcs stand for. */
#include "closure/sparse/tree/factor.h"

#include "closure/edges.h"

const double *tropic_take_arc_sums(tropic_comm *comm, const tropic_algebra *algebra,
                                   const tropic_edges *edges, const tropic_tree *tree,
                                   const tropic_factor *factor, const double *along, int64_t skims,
                                   int64_t given)
{
    const int64_t arcs = 2 * tree->arcs;
    double *sums = tropic_take_array(comm, skims * arcs, sizeof *sums);
    if (!tropic_works(comm))
        return sums;
    for (int64_t e = given - 1; e >= 0; e--) {
        const int64_t arc = tree->arc_of_edge[e];
        if (arc < 0 || tropic_beats(algebra, tropic_weight_at(algebra, factor->arcs.weights, arc),
                                    tropic_edge_weight(algebra, edges, e)))
            continue;
        for (int64_t k = 0; k < skims; k++)
            sums[k * arcs + arc] = along[k * given + e];
    }
    /* A middle is lower than both ends, so its arcs are done. */
    for (int32_t v = 0; v < tree->vertices; v++) {
        const tropic_node *node = &tree->nodes[v];
        for (int64_t i = 0; i < 2L * node->count; i++) {
            const int64_t is_down = i % 2, arc = is_down * tree->arcs + node->arc + i / 2;
            if (factor->arcs.middles[arc] <= 0)
                continue;
            const tropic_node *middle = &tree->nodes[factor->arcs.middles[arc] - 1];
            const int64_t near = middle->arc + tropic_place_in_bag(tree, middle, node->depth);
            const int64_t far =
                middle->arc + tropic_place_in_bag(tree, middle, tree->lists[node->bag + i / 2]);
            for (int64_t k = 0; k < skims * arcs; k += arcs)
                sums[k + arc] = sums[k + tree->arcs + (is_down ? far : near)] +
                                sums[k + (is_down ? near : far)];
        }
    }
    return sums;
}
