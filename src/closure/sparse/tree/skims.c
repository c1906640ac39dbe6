#include "closure/sparse/tree/skims.h"

#include "closure/edges.h"

#include <float.h>
#include <limits.h>

bool tropic_skims_follow_factor(const tropic_solver *solver)
{
    const tropic_algebra *algebra = &solver->algebra;
    const tropic_weight_profile *weights = &solver->weights;
    const double epsilon = algebra->type == TROPIC_F32 ? 0x1p-23 : 0x1p-52, edges_in_a_path = 1024;
    return algebra->semiring == TROPIC_MIN_PLUS &&
           (algebra->is_real ? weights->best.real > weights->worst.real * edges_in_a_path * epsilon
                             : weights->best.whole > 0);
}

/* The bits after the point, or INT_MIN if there is no room for enough. The steps along a path must
 * not outweigh an integer's 1, nor a float's last digits. */
static int fraction_bits(const tropic_solver *solver)
{
    const tropic_algebra *algebra = &solver->algebra;
    if (algebra->semiring != TROPIC_MIN_PLUS || solver->weights.improves)
        return INT_MIN;
    double total = 0, least = INFINITY;
    for (int64_t e = 0; e < solver->edges.count; e++) {
        const tropic_weight weight = tropic_edge_weight(algebra, &solver->edges, e);
        const double value = algebra->is_real ? weight.real : (double)weight.whole;
        if (value > 0 && !tropic_is_zero(algebra, weight)) {
            total += value;
            least = fmin(least, value);
        }
    }
    /* A float that leaves its range is no path, which the raised weights would not show. */
    if (total == 0 || total > (algebra->type == TROPIC_F32 ? FLT_MAX : DBL_MAX))
        return total == 0 ? 0 : INT_MIN;
    const int bits = 60 - ilogb(total);
    const bool is_fine = algebra->is_real
                             ? ldexp(least, bits) >= (algebra->type == TROPIC_F32 ? 0x1p23 : 0x1p32)
                             : ldexp(1, bits) > (double)solver->edges.vertices;
    return is_fine ? bits : INT_MIN;
}

bool tropic_tree_can_skim(const tropic_solver *solver)
{
    return tropic_skims_follow_factor(solver) || fraction_bits(solver) != INT_MIN;
}

static tropic_edges take_raised_edges(tropic_comm *comm, const tropic_solver *solver)
{
    const tropic_algebra *algebra = &solver->algebra;
    const int bits = fraction_bits(solver);
    tropic_edges edges = solver->edges;
    int64_t *raised = tropic_take(comm, TROPIC_HOST, edges.count * (int64_t)sizeof *raised);
    for (int64_t e = 0; e < edges.count && tropic_works(comm); e++) {
        const tropic_weight weight = tropic_edge_weight(algebra, &edges, e);
        raised[e] = tropic_is_zero(algebra, weight) || edges.from[e] == edges.to[e] ? INT64_MAX
                    : algebra->is_real ? 1 + llrint(ldexp(weight.real, bits))
                                       : 1 + (weight.whole << bits);
    }
    edges.weights = raised;
    edges.type = TROPIC_I64;
    return edges;
}

/* Sums `along` over the first `given` edges on each arc's path. */
static const double *take_arc_sums(tropic_comm *comm, const tropic_algebra *algebra,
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

tropic_skimming tropic_take_skimming(tropic_comm *comm, const tropic_solver *solver,
                                     const tropic_question *question)
{
    const tropic_tree *tree = &solver->tree;
    const bool is_raised = !tropic_skims_follow_factor(solver);
    const tropic_edges edges = is_raised ? take_raised_edges(comm, solver) : solver->edges;
    const tropic_algebra algebra = tropic_algebra_of(TROPIC_MIN_PLUS, edges.type);
    tropic_factor factor = is_raised ? (tropic_factor){0} : solver->factor;
    /* With its arcs given, a factor leaves them in the arena. A dry run's stay there anyway. */
    if (is_raised && !comm->dry) {
        factor.arcs.weights = tropic_take_matrix(comm, TROPIC_I64, TROPIC_HOST, 2, tree->arcs).data;
        factor.arcs.middles = tropic_take_matrix(comm, TROPIC_I32, TROPIC_HOST, 2, tree->arcs).data;
    }
    if (is_raised)
        tropic_factorise(comm, &algebra, &edges, tree, true, &factor, NULL);
    return (tropic_skimming){take_arc_sums(comm, &algebra, &edges, tree, &factor, question->along,
                                           question->skims, solver->zones.given.count),
                             is_raised, factor.arcs.weights};
}
