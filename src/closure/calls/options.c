#include "closure/calls/options.h"

#include "closure/sparse/solver.h"
#include "core/check.h"

#include <inttypes.h>

static tropic_status read_options(const tropic_closure_options *callers,
                                  tropic_closure_options *options)
{
    TROPIC_TRY(tropic_read_options("options", callers, options, sizeof *options));
    TROPIC_TRY(tropic_check_size("block", options->block));
    TROPIC_TRY(tropic_check_size("first_pivot", options->first_pivot));
    TROPIC_TRY(tropic_check_size("first_source", options->first_source));
    TROPIC_TRY(tropic_check_size("order_count", options->order_count));
    TROPIC_TRY(tropic_check_size("no_through_count", options->no_through_count));
    TROPIC_TRY(tropic_check_size("nearest_of", options->nearest_of));
    if (options->no_through_count > 0)
        TROPIC_TRY(tropic_check_present("no_through", options->no_through));
    if (options->cutoff && isnan(*options->cutoff))
        return TROPIC_FAIL(TROPIC_INVALID_ARGUMENT, "cutoff is NaN");
    if (options->order_count > 0)
        TROPIC_TRY(tropic_check_present("order", options->order));
    if (!tropic_method_name(options->method))
        return TROPIC_FAIL(TROPIC_INVALID_ARGUMENT, "method is %d, which is no tropic_method",
                           (int)options->method);
    if (options->cycle_vertex)
        *options->cycle_vertex = -1;
    return TROPIC_OK;
}

tropic_closure_options tropic_read_closure_options(tropic_comm *comm,
                                                   const tropic_closure_options *callers)
{
    tropic_closure_options options = TROPIC_CLOSURE_OPTIONS_INIT;
    TROPIC_DO(comm, read_options(callers, &options));
    return options;
}

tropic_closure_options tropic_start_closure(tropic_comm *comm,
                                            const tropic_closure_options *callers)
{
    const tropic_closure_options options = tropic_read_closure_options(comm, callers);
    tropic_comm_drain(comm);
    tropic_measure_device(comm);
    return options;
}

tropic_status tropic_check_closure_matrix(tropic_context *context, const char *name,
                                          const tropic_matrix *matrix)
{
    TROPIC_TRY(tropic_check_output(context, name, matrix));
    if (matrix->batch != 1)
        return TROPIC_FAIL(TROPIC_UNSUPPORTED, "%s has batch %" PRId64 ", but a closure takes 1",
                           name, matrix->batch);
    return TROPIC_OK;
}

/* The predecessors and the input may be NULL. */
static tropic_status check_outputs(tropic_context *context, const char *name,
                                   const tropic_matrix *distances,
                                   const tropic_matrix *predecessors, const char *input_name,
                                   const tropic_matrix *input)
{
    if (predecessors) {
        if (distances->type == TROPIC_U32 || distances->type == TROPIC_U64)
            return TROPIC_FAIL(TROPIC_UNSUPPORTED, "predecessors is set, but type %s has none",
                               tropic_type_name(distances->type));
        TROPIC_TRY(tropic_check_output(context, "predecessors", predecessors));
        TROPIC_TRY(tropic_check_like("predecessors", predecessors, TROPIC_I32, name, distances));
    }
    const char *const names[] = {name, "predecessors", input_name};
    const tropic_matrix *const views[] = {distances, predecessors, input};
    return tropic_check_apart(3, 2, names, views);
}

const char *tropic_table_option_in(const tropic_closure_options *options)
{
    return options->targets            ? "targets"
           : options->no_through_count ? "no_through"
           : options->cutoff           ? "cutoff"
           : options->nearest_of       ? "nearest_of"
           : options->origins          ? "origins"
           : options->per_source       ? "per_source"
           : options->sums             ? "sums"
           : options->along            ? "along"
                                       : NULL;
}

static tropic_status refuse_table_options(const tropic_closure_options *options)
{
    const char *name = tropic_table_option_in(options);
    return name ? TROPIC_FAIL(TROPIC_INVALID_ARGUMENT,
                              "%s is set, but this call gives whole rows; use tropic_solver_table",
                              name)
                : TROPIC_OK;
}

tropic_status tropic_check_in_place(tropic_context *context, tropic_semiring semiring,
                                    const tropic_matrix *matrix,
                                    const tropic_closure_options *options)
{
    TROPIC_TRY(tropic_check_semiring(semiring, matrix->type));
    TROPIC_TRY(refuse_table_options(options));
    if (options->sources)
        return TROPIC_FAIL(TROPIC_INVALID_ARGUMENT,
                           "sources is set, but a closure in place gives every row");
    if (!options->predecessors)
        return TROPIC_OK;
    if (!options->weights)
        return TROPIC_FAIL(TROPIC_INVALID_ARGUMENT,
                           "weights is NULL, but predecessors need a second copy of the input");
    TROPIC_TRY(tropic_check_input(context, "weights", options->weights));
    TROPIC_TRY(tropic_check_like("weights", options->weights, matrix->type, "matrix", matrix));
    return check_outputs(context, "matrix", matrix, options->predecessors, "weights",
                         options->weights);
}

tropic_status tropic_check_core(const tropic_solver *solver, int64_t rows, int64_t cols,
                                const tropic_matrix *share)
{
    if (share->type != solver->edges.type || rows != solver->core_count || cols != rows)
        return TROPIC_FAIL(TROPIC_INVALID_ARGUMENT,
                           "core is %" PRId64 " x %" PRId64 " of %s, but the solver's has %" PRId64
                           " vertices and type %s",
                           rows, cols, tropic_type_name(share->type), solver->core_count,
                           tropic_type_name(solver->edges.type));
    if (share->col_stride != 1 && share->cols > 1 && share->rows > 0)
        return TROPIC_FAIL(TROPIC_INVALID_ARGUMENT,
                           "core has col_stride %" PRId64 ", but its rows must be contiguous",
                           share->col_stride);
    return TROPIC_OK;
}

static tropic_status check_shape(const tropic_edges *edges, const tropic_matrix *distances,
                                 const tropic_closure_options *options)
{
    const int64_t n = edges->vertices;
    const int64_t sources = options->nearest_of ? options->nearest_of : distances->rows;
    if (distances->type != edges->type)
        return TROPIC_FAIL(TROPIC_INVALID_ARGUMENT, "distances has type %s, but edges has %s",
                           tropic_type_name(distances->type), tropic_type_name(edges->type));
    if ((!options->targets && distances->cols != n) || (!options->sources && distances->rows > n))
        return TROPIC_FAIL(TROPIC_INVALID_ARGUMENT,
                           "distances is %" PRId64 " x %" PRId64 ", but the graph has %" PRId64
                           " vertices",
                           distances->rows, distances->cols, n);
    if (options->nearest_of && (distances->rows != 1 || (!options->sources && sources > n)))
        return TROPIC_FAIL(TROPIC_INVALID_ARGUMENT,
                           "nearest_of is %" PRId64 ", which takes as many sources and one row; "
                           "distances has %" PRId64,
                           sources, distances->rows);
    TROPIC_TRY(tropic_check_restart("first_source", options->first_source, distances->rows));
    TROPIC_TRY(tropic_check_vertices("sources", options->sources, sources, n));
    return tropic_check_vertices("targets", options->targets, distances->cols, n);
}

tropic_status tropic_check_rows(tropic_context *context, const tropic_edges *edges,
                                const tropic_matrix *core, const tropic_matrix *distances,
                                const tropic_closure_options *options)
{
    TROPIC_TRY(refuse_table_options(options));
    TROPIC_TRY(tropic_check_closure_matrix(context, "distances", distances));
    TROPIC_TRY(check_shape(edges, distances, options));
    return check_outputs(context, "distances", distances, options->predecessors, "core", core);
}

tropic_status tropic_check_zones(const tropic_edges *edges, const tropic_closure_options *options)
{
    if (options->no_through_count && options->order)
        return TROPIC_FAIL(TROPIC_INVALID_ARGUMENT, "no_through and order cannot both be set");
    return tropic_check_vertices("no_through", options->no_through, options->no_through_count,
                                 edges->vertices);
}

tropic_status tropic_check_steps(const tropic_solver *solver)
{
    TROPIC_TRY(tropic_check_present("solver", solver));
    return solver->zones.count
               ? TROPIC_FAIL(TROPIC_UNSUPPORTED, "the solver has zones; use tropic_solver_table")
               : TROPIC_OK;
}

/* An optional output with the rows of `distances`. */
static tropic_status check_beside(tropic_context *context, const char *name,
                                  const tropic_matrix *view, tropic_type type, tropic_matrix model)
{
    if (!view)
        return TROPIC_OK;
    TROPIC_TRY(tropic_check_output(context, name, view));
    return tropic_check_like(name, view, type, "the table", &model);
}

static tropic_status check_combination(const tropic_edges *edges,
                                       const tropic_closure_options *options)
{
    if (options->predecessors && options->targets)
        return TROPIC_FAIL(TROPIC_INVALID_ARGUMENT,
                           "predecessors and targets cannot both be set: a walk needs whole rows");
    if (options->origins && !options->nearest_of)
        return TROPIC_FAIL(TROPIC_INVALID_ARGUMENT, "origins is set, but nearest_of is 0");
    if (options->sums && options->sums->batch > 0 && edges->count > 0)
        return tropic_check_present("along", options->along);
    return options->along && !options->sums ? tropic_check_present("sums", NULL) : TROPIC_OK;
}

tropic_status tropic_check_table(tropic_context *context, const tropic_edges *edges,
                                 const tropic_matrix *distances,
                                 const tropic_closure_options *options)
{
    TROPIC_TRY(tropic_check_present("distances", distances));
    const bool is_shape = !distances->data && (options->predecessors || options->origins ||
                                               options->per_source || options->sums);
    if (is_shape) {
        TROPIC_TRY(tropic_check_size("distances->rows", distances->rows));
        TROPIC_TRY(tropic_check_size("distances->cols", distances->cols));
    } else {
        TROPIC_TRY(tropic_check_closure_matrix(context, "distances", distances));
    }
    TROPIC_TRY(check_shape(edges, distances, options));
    TROPIC_TRY(check_combination(edges, options));
    const tropic_matrix model =
        tropic_view(NULL, edges->type, TROPIC_HOST, distances->rows, distances->cols);
    TROPIC_TRY(check_outputs(context, "distances", is_shape ? &model : distances,
                             options->predecessors, NULL, NULL));
    TROPIC_TRY(check_beside(context, "origins", options->origins, TROPIC_I32, model));
    TROPIC_TRY(check_beside(context, "per_source", options->per_source, TROPIC_F64,
                            tropic_view(NULL, TROPIC_F64, TROPIC_HOST, model.rows, 3)));
    TROPIC_TRY(
        check_beside(context, "sums", options->sums, TROPIC_F64,
                     tropic_view_batched(model, options->sums ? options->sums->batch : 1, 0)));
    const char *const names[] = {"distances", "predecessors", "origins", "per_source", "sums"};
    const tropic_matrix *const views[] = {is_shape ? NULL : distances, options->predecessors,
                                          options->origins, options->per_source, options->sums};
    return tropic_check_apart(5, 5, names, views);
}
