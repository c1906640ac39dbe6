/* The public calls on a solver that is kept. */
#include "closure/calls/options.h"
#include "closure/sparse/elimination/core.h"
#include "closure/sparse/search/rows.h"
#include "closure/sparse/table/answer.h"
#include "closure/sparse/table/table.h"
#include "closure/sparse/tree/rows.h"
#include "core/check.h"

#include <inttypes.h>

tropic_status tropic_solver_create(tropic_context *context, tropic_semiring semiring,
                                   const tropic_edges *edges, const tropic_closure_options *options,
                                   tropic_solver **solver)
{
    tropic_comm comm;
    tropic_comm_begin(&comm, __func__, context);
    TROPIC_DO(&comm, tropic_check_present("solver", solver));
    const tropic_closure_options known = tropic_start_closure(&comm, options);
    TROPIC_DO(&comm, tropic_check_edges(semiring, edges));
    TROPIC_DO(&comm, tropic_check_zones(edges, &known));
    tropic_solver *made = tropic_make_solver(&comm, semiring, edges, &known);
    /* tropic_solver_describe could not report a bad order or a cycle, so those cannot wait. */
    const bool may_fail = made && (made->weights.improves || made->weights.improving_loop >= 0);
    if (made && (known.order || (may_fail && known.method <= TROPIC_METHOD_ELIMINATION)))
        tropic_provide_core(&comm, made, &known);
    const tropic_status status = tropic_comm_end(&comm);
    if (status == TROPIC_OK && made) {
        made->context = context;
        made->is_kept = true;
        made->method = known.order ? TROPIC_METHOD_ELIMINATION : known.method;
        made->elimination.method = made->method;
        *solver = made;
    } else {
        tropic_solver_destroy(made);
    }
    return status;
}

static tropic_closure_options begin(tropic_comm *comm, const char *name,
                                    const tropic_solver *solver,
                                    const tropic_closure_options *options)
{
    tropic_comm_begin(comm, name, solver ? solver->context : NULL);
    TROPIC_DO(comm, tropic_check_present("solver", solver));
    return tropic_start_closure(comm, options);
}

static tropic_status report_setup(void *data)
{
    const tropic_closure_options *options = data;
    return options->progress(TROPIC_PHASE_SETUP, 0, 1, options->user_data)
               ? TROPIC_FAIL(TROPIC_STOPPED, "the callback stopped it before its first row")
               : TROPIC_OK;
}

tropic_status tropic_solver_table(tropic_solver *solver, const tropic_matrix *distances,
                                  const tropic_closure_options *options)
{
    tropic_comm comm;
    tropic_closure_options known = begin(&comm, __func__, solver, options);
    if (known.no_through_count || known.order)
        TROPIC_DO(&comm, TROPIC_FAIL(TROPIC_INVALID_ARGUMENT, "%s is for tropic_solver_create",
                                     known.order ? "order" : "no_through"));
    TROPIC_DO(&comm, tropic_check_table(comm.context, &solver->zones.given, distances, &known));
    known.first_pivot = 0;
    comm.interrupt = known.progress ? report_setup : NULL;
    comm.interrupt_data = &known;
    if (tropic_works(&comm))
        tropic_answer_call(&comm, solver, distances, &known);
    return tropic_comm_end(&comm);
}

tropic_status tropic_solver_reweight(tropic_solver *solver, const void *weights,
                                     const tropic_closure_options *options)
{
    tropic_comm comm;
    tropic_closure_options known = begin(&comm, __func__, solver, options);
    if (!tropic_works(&comm) || !solver)
        return tropic_comm_end(&comm);
    comm.interrupt = known.progress ? report_setup : NULL;
    comm.interrupt_data = &known;
    tropic_edges edges = solver->zones.given;
    edges.weights = weights;
    TROPIC_DO(&comm, tropic_check_weights(&solver->algebra, &edges));
    if (!tropic_works(&comm))
        return tropic_comm_end(&comm);
    const bool had_factor = solver->factor.arcs.weights != NULL;
    tropic_change_weights(solver, weights);
    if (had_factor || solver->weights.improving_loop >= 0)
        tropic_learn_range(&comm, solver, known.cycle_vertex);
    if (had_factor)
        tropic_ready_method(&comm, solver, TROPIC_METHOD_TREE, &(tropic_question){0},
                            known.cycle_vertex);
    return tropic_comm_end(&comm);
}

typedef struct path {
    const int32_t *vertices;     /* in order, */
    const int32_t *predecessors; /* or else these lead back from the target */
    int64_t length;
    tropic_weight distance;
} path;

static path path_from_row(tropic_comm *comm, tropic_solver *solver, tropic_method method,
                          int32_t source, int32_t target)
{
    const tropic_question question = {1, solver->zones.given.vertices, .distances = true,
                                      .predecessors = true};
    if (tropic_uses_core(solver, method))
        tropic_keep_closed_core(comm, solver, &(tropic_closure_options){0});
    tropic_answer row = tropic_take_answer(comm, solver->algebra.type, &question, TROPIC_HOST, 1);
    row.sources = &source;
    tropic_table *table = tropic_open_table(comm, solver, method, &question);
    if (table)
        table->fill(comm, table, &row);
    tropic_close_table(table);
    if (!tropic_agree(comm))
        return (path){0};
    return (path){NULL, row.predecessors.data, 0,
                  tropic_weight_at(&solver->algebra, row.distances.data, target)};
}

static path find_path(tropic_comm *comm, tropic_solver *solver, int32_t source, int32_t target)
{
    const tropic_question question = {1, 1, &target, .distances = true};
    const tropic_closure_options options = {0};
    const tropic_resources resources = tropic_resources_of(comm);
    const bool has_factor = solver->factor.is_current && (solver->method == TROPIC_METHOD_AUTO ||
                                                          solver->method == TROPIC_METHOD_TREE);
    tropic_method method =
        has_factor ? TROPIC_METHOD_TREE
                   : tropic_choose_method(comm, solver, &question, &resources, &options);
    method = tropic_prepare_method(comm, solver, method, &resources, &options);
    solver->wants_middles |= method == TROPIC_METHOD_TREE;
    tropic_ready_method(comm, solver, method, &question, NULL);
    path found = {0};
    if (method == TROPIC_METHOD_DIJKSTRA)
        found.predecessors = tropic_search_path(comm, solver, source, target, &found.distance);
    else if (!tropic_uses_core(solver, method) && !solver->may_overflow)
        found.vertices =
            tropic_tree_path(comm, solver, source, target, &found.distance, &found.length);
    else if (tropic_works(comm))
        found = path_from_row(comm, solver, method, source, target);
    return found;
}

static tropic_status store_path(const tropic_solver *solver, path found, int32_t target,
                                int32_t *vertices, int64_t capacity, int64_t *length)
{
    const bool walks = found.predecessors && !tropic_is_zero(&solver->algebra, found.distance);
    for (int32_t v = target; walks && v >= 0; v = found.predecessors[v])
        found.length++;
    *length = found.length;
    if (found.length > capacity)
        return TROPIC_FAIL(TROPIC_INVALID_ARGUMENT,
                           "capacity is %" PRId64 ", but the path has %" PRId64 " vertices",
                           capacity, *length);
    for (int64_t i = found.length - 1, v = target; i >= 0;
         i--, v = walks ? found.predecessors[v] : 0)
        vertices[i] = tropic_given_vertex(&solver->zones, walks ? (int32_t)v : found.vertices[i]);
    return TROPIC_OK;
}

static tropic_status check_path(const tropic_solver *solver, int64_t source, int64_t target,
                                const int32_t *vertices, int64_t capacity, const int64_t *length)
{
    const int64_t n = solver->zones.given.vertices;
    const bool blames_source = source < 0 || source >= n;
    if (blames_source || target < 0 || target >= n)
        return TROPIC_FAIL(TROPIC_INVALID_ARGUMENT,
                           "%s is %" PRId64 ", but the graph has %" PRId64 " vertices",
                           blames_source ? "source" : "target", blames_source ? source : target, n);
    if (solver->algebra.type == TROPIC_U32 || solver->algebra.type == TROPIC_U64)
        return TROPIC_FAIL(TROPIC_UNSUPPORTED, "type %s has no paths",
                           tropic_type_name(solver->algebra.type));
    TROPIC_TRY(tropic_check_present("length", length));
    return capacity > 0 ? tropic_check_present("vertices", vertices) : TROPIC_OK;
}

tropic_status tropic_solver_path(tropic_solver *solver, int64_t source, int64_t target,
                                 void *distance, int32_t *vertices, int64_t capacity,
                                 int64_t *length)
{
    tropic_comm comm;
    begin(&comm, __func__, solver, NULL);
    TROPIC_DO(&comm, check_path(solver, source, target, vertices, capacity, length));
    if (!tropic_works(&comm) || !solver)
        return tropic_comm_end(&comm);
    const int32_t end = (int32_t)target;
    path found = find_path(&comm, solver, tropic_start_of(&solver->zones, (int32_t)source), end);
    if (source == target)
        found = (path){&end, NULL, 1, solver->algebra.one};
    TROPIC_DO(&comm, store_path(solver, found, end, vertices, capacity, length));
    if (distance && tropic_works(&comm))
        tropic_store_weight(&solver->algebra, distance, 0, found.distance);
    return tropic_comm_end(&comm);
}
