/* The witnesses are checked on a device that holds them, or else on the host. Only if a walk loops
 * are the distances and the edges fetched to repair it. */
#include "closure/dense/predecessors.h"

#include "closure/dense/convert.h"
#include "closure/dense/product.h"
#include "closure/dense/share.h"
#include "closure/policy.h"
#include "closure/predecessors/repair.h"
#include "core/arithmetic.h"
#include "core/view.h"

#include <float.h>

/* How far rounding may leave a distance below the edge that gives it. */
static double rounding_tolerance(tropic_comm *comm, const tropic_predecessor_search *search)
{
    enum { SAFETY = 4 };
    const tropic_algebra *algebra = &search->algebra;
    if (!algebra->is_real || !tropic_accumulates(algebra))
        return 0;
    const tropic_entry_range range = tropic_scan(comm, algebra->semiring, search->closure);
    tropic_weight scale = {.real = 1};
    if (algebra->product == TROPIC_OP_PLUS)
        scale.real = range.count ? fmax(fabs(range.low.real), fabs(range.high.real)) : 0;
    /* Floats of one sign order as their bits do. */
    tropic_allreduce(comm, TROPIC_REDUCE_MAX, 1, &scale.whole);
    return SAFETY * (double)search->weights.distribution.rows.size * scale.real *
           (algebra->type == TROPIC_F32 ? FLT_EPSILON : DBL_EPSILON);
}

/* Few edges of a dense graph are as good as their own distance, and only those lie on best paths.
 */
static void list_useful_edges(tropic_comm *comm, tropic_predecessor_search *search)
{
    const tropic_algebra *algebra = &search->algebra;
    tropic_edge_array useful = {0};
    if (!search->edges) {
        tropic_matrix_to_edges(comm, algebra, &search->weights, search->closure,
                               rounding_tolerance(comm, search), &useful);
        tropic_allgather_edges(comm, algebra->type, 0, &useful);
    }
    const tropic_edges edges =
        tropic_edges_in(&useful, algebra->type, search->weights.distribution.rows.size);
    TROPIC_DO(comm, tropic_group_edges(algebra, search->edges ? search->edges : &edges,
                                       TROPIC_OUT_EDGES, &search->out_edges));
    tropic_free_edges(&useful);
}

static void check_on_host(tropic_comm *comm, tropic_predecessor_search *search,
                          tropic_matrix distances, const int32_t *sources,
                          tropic_matrix predecessors)
{
    tropic_walks walks = {.predecessors = tropic_take_host_rows(comm, predecessors),
                          .sources = sources,
                          .suspect = tropic_take_array(comm, distances.rows, sizeof(int32_t))};
    for (int64_t i = 0; walks.suspect && i < distances.rows; i++)
        walks.suspect[i] = true;
    TROPIC_DO(comm, tropic_check_walks(&comm->host, &walks));
    int64_t loops = 0;
    for (int64_t i = 0; walks.suspect && i < distances.rows; i++)
        loops += walks.suspect[i];
    if (!tropic_allreduce(comm, TROPIC_REDUCE_SUM, 1, &loops) || loops == 0)
        return;
    if (!search->out_edges.first)
        list_useful_edges(comm, search);
    walks.distances = tropic_take_host_rows(comm, distances);
    TROPIC_DO(comm, tropic_repair_walks(&comm->host, &search->algebra, &search->out_edges, &walks));
    tropic_move(comm, comm->context, walks.predecessors, predecessors);
}

static void mark_sources(tropic_comm *comm, const int32_t *sources, int32_t value,
                         tropic_matrix rows)
{
    for (tropic_range run = {0}; tropic_works(comm) && tropic_next_run(sources, rows.rows, &run);)
        tropic_fill(comm, (tropic_scalar){.i32 = value},
                    tropic_view_diagonal(tropic_view_block(rows, run.first, sources[run.first],
                                                           run.count, run.count)));
}

/* Whether the device sees every walk reach its source. It uses up the witnesses. */
static bool check_on_device(tropic_comm *comm, const int32_t *sources, tropic_matrix witness)
{
    if (witness.rows == 0)
        return true;
    if (!tropic_on_device(comm) || !tropic_works(comm))
        return false;
    mark_sources(comm, sources, TROPIC_AT_SOURCE, witness);
    TROPIC_DO(comm, comm->context->backend->closure->collapse_walks(comm->context, &witness));
    const tropic_entry_range left = tropic_scan(comm, TROPIC_MIN_PLUS, &witness);
    return left.count == 0 || left.high.whole < 0;
}

void tropic_find_predecessors(tropic_comm *comm, tropic_predecessor_search *search,
                              const tropic_dist_matrix *distances, const int32_t *sources,
                              tropic_matrix predecessors)
{
    const tropic_mark mark = comm->held;
    const tropic_memory memory = tropic_own_memory(comm);
    const bool spread = search->band && comm->group.ranks > 1;
    tropic_dist_matrix witness = {distances->distribution, predecessors};
    if (memory == TROPIC_DEVICE || !predecessors.data)
        witness = tropic_take_dist(comm, witness.distribution, TROPIC_I32, memory);
    tropic_dist_product product = {.semiring = search->algebra.semiring,
                                   .kind = TROPIC_HOLLOW_B,
                                   .a = spread ? *search->band : *distances,
                                   .b = search->weights};
    const tropic_distribution layout = product.a.distribution;
    product.witness = (spread ? tropic_take_dist(comm, layout, TROPIC_I32, memory) : witness).local;
    product.c = tropic_take_dist(comm, layout, search->algebra.type, memory);
    /* A panel wider than the weights' blocks would have to be gathered first. */
    const int64_t block = search->weights.distribution.rows.block;
    product.width = tropic_min(tropic_panel_width(comm, &search->weights), block);
    tropic_multiply_dist(comm, &product);
    if (spread)
        tropic_redistribute(comm, &(tropic_dist_matrix){layout, product.witness}, NULL, &witness);
    mark_sources(comm, sources, -1, witness.local);
    tropic_move(comm, comm->context, witness.local, predecessors);
    if (!tropic_reduced(comm, TROPIC_REDUCE_MIN, check_on_device(comm, sources, witness.local)))
        check_on_host(comm, search, distances->local, sources, predecessors);
    tropic_agree(comm);
    tropic_recycle(comm, mark);
}
