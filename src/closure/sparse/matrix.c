#include "closure/sparse/matrix.h"

#include "closure/dense/convert.h"
#include "closure/dense/dense.h"
#include "closure/dense/share.h"
#include "closure/policy.h"
#include "closure/sparse/elimination/core.h"
#include "closure/sparse/table/table.h"
#include "core/arithmetic.h"
#include "core/check.h"

/* A dense graph's core is the result itself. */
static bool closes_in_place(const tropic_solver *solver, const tropic_closure_options *options)
{
    return solver->elimination.eliminated == 0 && !options->sources &&
           (!options->predecessors || tropic_finds_predecessors_by_product(&solver->edges));
}

static void close_in_place(tropic_comm *comm, tropic_solver *solver,
                           const tropic_dist_matrix *matrix, tropic_closure_options options)
{
    const tropic_type type = solver->edges.type;
    TROPIC_DO(comm, tropic_check_restart("first_pivot", options.first_pivot, solver->core_count));
    tropic_close_core(comm, solver, matrix, &options, NULL);
    if (!options.predecessors)
        return;
    const double bytes =
        (double)matrix->local.rows * (double)matrix->local.cols * (double)tropic_type_size(type);
    const tropic_dist_matrix weights =
        tropic_take_dist(comm, matrix->distribution, type, tropic_choose_memory(comm, bytes));
    tropic_edges_to_matrix(comm, &solver->algebra, &solver->edges, &weights);
    options.weights = &weights.local;
    tropic_find_all_predecessors(comm, &solver->algebra, matrix, &options);
}

void tropic_close_graph(tropic_comm *comm, tropic_solver *solver, const tropic_matrix *distances,
                        const tropic_closure_options *options)
{
    if (comm->group.ranks == 1 && distances->rows == distances->cols &&
        closes_in_place(solver, options)) {
        const tropic_dist_matrix whole = tropic_dist_whole(*distances);
        close_in_place(comm, solver, &whole, *options);
        return;
    }
    tropic_keep_closed_core(comm, solver, options);
    tropic_core_rows(comm, solver, &solver->core, distances, options);
}

/* A solver gives whole rows, which then go to their owners a band at a time. */
static void close_by_bands(tropic_comm *comm, tropic_table *table, const tropic_dist_matrix *matrix,
                           const tropic_matrix *predecessors)
{
    const tropic_dist_matrix results[] = {
        *matrix, {matrix->distribution, predecessors ? *predecessors : matrix->local}};
    const int count = predecessors ? 2 : 1;
    const int64_t n = table->question.cols,
                  height = comm->group.ranks > 1 ? tropic_band_rows(comm, matrix) : n;
    for (int64_t first = 0; first < n && tropic_agree(comm); first += height) {
        const tropic_mark mark = comm->held;
        tropic_dist_matrix bands[2], rows[2];
        for (int i = 0; i < count; i++) {
            bands[i] = tropic_dist_rows(comm, &results[i],
                                        (tropic_range){first, tropic_min(height, n - first)});
            rows[i] = tropic_take_whole_rows(comm, &bands[i]);
        }
        const tropic_answer answer = {tropic_take_row_numbers(comm, &rows[0], first), rows[0].local,
                                      .predecessors =
                                          predecessors ? rows[1].local : (tropic_matrix){0}};
        if (tropic_agree(comm))
            table->fill(comm, table, &answer);
        for (int i = 0; i < count; i++)
            tropic_redistribute(comm, &rows[i], NULL, &bands[i]);
        tropic_release(comm, mark);
    }
}

static void close_by_method(tropic_comm *comm, tropic_solver *solver,
                            const tropic_dist_matrix *matrix, const tropic_closure_options *options)
{
    const int64_t n = solver->edges.vertices;
    const tropic_resources resources = tropic_resources_of(comm);
    const tropic_question question = {tropic_ceil_div(n, resources.ranks), n, .distances = true,
                                      .predecessors = options->predecessors != NULL,
                                      .into_device = resources.on_device};
    tropic_method method = tropic_choose_method(comm, solver, &question, &resources, options);
    method = tropic_prepare_method(comm, solver, method, &resources, options);
    tropic_ready_method(comm, solver, method, &question, options->cycle_vertex);
    if (!tropic_agree(comm))
        return;
    if (options->method_used)
        *options->method_used = method;
    if (tropic_uses_core(solver, method) && closes_in_place(solver, options)) {
        close_in_place(comm, solver, matrix, *options);
        return;
    }
    if (tropic_uses_core(solver, method))
        tropic_keep_closed_core(comm, solver, options);
    tropic_table *table = tropic_open_table(comm, solver, method, &question);
    if (table)
        close_by_bands(comm, table, matrix, options->predecessors);
    tropic_close_table(table);
}

static void close_as_edges(tropic_comm *comm, const tropic_dense *dense,
                           const tropic_closure_options *options)
{
    const tropic_algebra *algebra = &dense->algebra;
    const tropic_closure_options chosen = {.block = options->block,
                                           .cycle_vertex = options->cycle_vertex,
                                           .method = options->method,
                                           .predecessors = options->predecessors,
                                           .method_used = options->method_used};
    tropic_edge_array array = {0};
    tropic_matrix_to_edges(comm, algebra, &dense->matrix, NULL, 0, &array);
    tropic_allgather_edges(comm, algebra->type, 0, &array);
    const tropic_edges edges =
        tropic_edges_in(&array, algebra->type, dense->matrix.distribution.rows.size);
    TROPIC_DO(comm, tropic_check_edges(algebra->semiring, &edges));
    tropic_solver *solver = tropic_make_solver(comm, algebra->semiring, &edges, &chosen);
    if (tropic_agree(comm) && solver)
        close_by_method(comm, solver, &dense->matrix, &chosen);
    tropic_agree(comm);
    tropic_solver_destroy(solver);
    tropic_free_edges(&array);
}

void tropic_close_matrix(tropic_comm *comm, tropic_semiring semiring,
                         const tropic_dist_matrix *matrix, const tropic_closure_options *options)
{
    const tropic_dense dense = {.algebra = tropic_algebra_of(semiring, matrix->local.type),
                                .matrix = *matrix};
    /* Only the dense method can stop, and go on from the matrix alone. */
    const bool stays_dense =
        options->progress || options->first_pivot ||
        (matrix->local.memory != TROPIC_HOST && options->method == TROPIC_METHOD_AUTO);
    const int64_t limit = tropic_reduced(
        comm, TROPIC_REDUCE_MIN,
        stays_dense ? -1 : tropic_sparse_limit(options->method, matrix->distribution.rows.size));
    if (options->method_used && tropic_works(comm))
        *options->method_used = TROPIC_METHOD_DENSE;
    if (limit >= 0 && tropic_reduced(comm, TROPIC_REDUCE_SUM,
                                     tropic_scan(comm, semiring, &matrix->local).count) <= limit)
        close_as_edges(comm, &dense, options);
    else
        tropic_close_dense(comm, &dense, options);
}
