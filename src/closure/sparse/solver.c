#include "closure/sparse/solver.h"

#include "closure/sparse/elimination/core.h"
#include "closure/sparse/range.h"
#include "core/arithmetic.h"
#include "core/memory.h"

#include <stdlib.h>

static void profile(tropic_solver *solver)
{
    solver->weights = tropic_profile_weights(&solver->algebra, &solver->zones.given);
    solver->weights.is_uniform &= solver->zones.count == 0;
}

tropic_solver *tropic_make_solver(tropic_comm *comm, tropic_semiring semiring,
                                  const tropic_edges *edges, const tropic_closure_options *options)
{
    if (comm->status != TROPIC_OK)
        return NULL;
    tropic_solver *made = tropic_host_zeros(1, sizeof *made, "a solver");
    if (!made) {
        tropic_note(comm, TROPIC_OUT_OF_MEMORY);
        return NULL;
    }
    made->context = tropic_on_device(comm) ? comm->context : NULL;
    made->algebra = tropic_algebra_of(semiring, edges->type);
    made->method = options->method;
    tropic_note(comm, tropic_split_zones(&made->algebra, edges, options->no_through,
                                         options->no_through_count, &made->zones));
    made->edges = tropic_edges_of_zones(&made->zones);
    profile(made);
    if (comm->status == TROPIC_OK)
        return made;
    tropic_solver_destroy(made);
    return NULL;
}

static void forget_weights(tropic_solver *solver)
{
    tropic_forget_core(solver);
    tropic_free_csr(&solver->edge_lists[TROPIC_OUT_EDGES]);
    tropic_free_csr(&solver->edge_lists[TROPIC_IN_EDGES]);
    solver->knows_range = solver->factor.is_current = false;
}

void tropic_solver_destroy(tropic_solver *solver)
{
    if (!solver)
        return;
    tropic_call call;
    const tropic_status status = tropic_call_begin(&call, __func__, solver->context);
    forget_weights(solver);
    tropic_call_end(&call, status);
    tropic_free_holdings(solver->factor.holdings);
    tropic_free_tree(&solver->tree);
    tropic_free_zones(&solver->zones);
    tropic_free_holdings(solver->gathered);
    free(solver->path_room);
    free(solver->sorted_starts);
    free(solver);
}

void tropic_change_weights(tropic_solver *solver, const void *weights)
{
    forget_weights(solver);
    tropic_reweight_zones(&solver->algebra, &solver->zones, weights);
    solver->edges = tropic_edges_of_zones(&solver->zones);
    profile(solver);
}

const tropic_csr *tropic_edge_lists(tropic_comm *comm, tropic_solver *solver,
                                    tropic_direction direction)
{
    const tropic_edges *edges = &solver->edges;
    tropic_csr *lists = &solver->edge_lists[direction];
    if (comm->dry && !lists->first)
        tropic_take(comm, TROPIC_HOST, tropic_csr_bytes(edges));
    if (!lists->first)
        TROPIC_DO(comm, tropic_group_edges(&solver->algebra, edges, direction, lists));
    return lists;
}

static bool is_sorted(const int32_t *list, int64_t count)
{
    int falls = 0;
    for (int64_t i = 1; i < count; i++)
        falls |= list[i] < list[i - 1];
    return !falls;
}

static void find_starts(const tropic_edges *edges, int64_t *starts)
{
    enum { LEAP = 16 };
    const int32_t *from = edges->from;
    const int64_t count = edges->count;
    for (int64_t e = 0; e < count; e++) {
        while (e + LEAP < count && from[e + LEAP] == from[e])
            e += LEAP;
        starts[from[e] + 1] = e + 1;
    }
    for (int64_t v = 0; v < edges->vertices; v++)
        starts[v + 1] = tropic_max(starts[v + 1], starts[v]);
}

tropic_csr tropic_search_lists(tropic_comm *comm, tropic_solver *solver)
{
    const tropic_edges *edges = &solver->edges;
    /* Grouping also drops the zero and self-loops, and makes each true byte 1. */
    const bool are_plain = edges->weights && !solver->weights.has_zero &&
                           solver->weights.improving_loop < 0 && edges->type != TROPIC_BOOL;
    if (solver->edge_lists[TROPIC_OUT_EDGES].first || !are_plain ||
        !(solver->sorted_starts || is_sorted(edges->from, edges->count)))
        return *tropic_edge_lists(comm, solver, TROPIC_OUT_EDGES);
    if (comm->dry && !solver->sorted_starts)
        tropic_take_array(comm, edges->vertices + 1, sizeof(int64_t));
    if (tropic_works(comm) && !solver->sorted_starts) {
        solver->sorted_starts =
            tropic_host_zeros(edges->vertices + 1, sizeof(int64_t), "lists of edges");
        if (solver->sorted_starts)
            find_starts(edges, solver->sorted_starts);
        else
            tropic_note(comm, TROPIC_OUT_OF_MEMORY);
    }
    return (tropic_csr){edges->vertices, solver->sorted_starts, (int32_t *)edges->to,
                        (void *)edges->weights};
}

void tropic_learn_range(tropic_comm *comm, tropic_solver *solver, int64_t *cycle_vertex)
{
    if (solver->weights.improving_loop >= 0)
        TROPIC_DO(comm, tropic_report_cycle(&solver->algebra, solver->weights.improving_loop,
                                            cycle_vertex));
    if (solver->knows_range || !tropic_works(comm))
        return;
    solver->may_overflow =
        tropic_may_overflow(comm, &solver->algebra, &solver->edges, &solver->weights, cycle_vertex);
    solver->knows_range = tropic_works(comm);
}
