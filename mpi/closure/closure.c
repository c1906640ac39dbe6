/* The public closures across ranks. */
#include "closure/options.h"
#include "closure/solver.h"
#include "core/check.h"
#include "core/memory.h"
#include "mpi/closure/grid_exchange.h"
#include "mpi/matrix.h"

#include <inttypes.h>
#include <stdlib.h>

/* What each of these calls carries from its checks to its work. */
typedef struct request {
    tropic_call call;
    tropic_mpi_grid *grid;
    tropic_closure_options options;
    tropic_mpi_terms terms;
} request;

static tropic_status begin(request *self, const char *name, tropic_mpi_grid *grid,
                           tropic_context *context, const tropic_closure_options *options)
{
    *self = (request){.grid = grid};
    TROPIC_TRY(tropic_call_begin(&self->call, name, context));
    TROPIC_TRY(tropic_check_present("grid", grid));
    return tropic_start_closure(&self->call, options, &self->options);
}

static tropic_status agree(request *self, tropic_status status)
{
    return self->grid ? tropic_mpi_agree_on(self->grid, status, &self->terms) : status;
}

static tropic_status check_pivots(request *self, int64_t n)
{
    tropic_mpi_term(&self->terms, "options", "first_pivot", self->options.first_pivot);
    tropic_mpi_term(&self->terms, "options", "block", self->options.block);
    return tropic_check_restart("first_pivot", self->options.first_pivot, n);
}

static tropic_status check_dense(request *self, tropic_semiring semiring,
                                 const tropic_mpi_matrix *matrix)
{
    tropic_context *context = self->call.context;
    TROPIC_TRY(tropic_mpi_check_output(self->grid, context, "matrix", matrix, &self->terms));
    const tropic_matrix shape = {.rows = matrix->layout.rows, .cols = matrix->layout.cols};
    TROPIC_TRY(tropic_check_square("matrix", &shape));
    TROPIC_TRY(tropic_check_in_place(context, semiring, &matrix->local, &self->options));
    tropic_mpi_term(&self->terms, NULL, "semiring", semiring);
    tropic_mpi_term(&self->terms, "options", "predecessors", self->options.predecessors != NULL);
    return check_pivots(self, shape.rows);
}

tropic_status tropic_mpi_closure(tropic_mpi_grid *grid, tropic_context *context,
                                 tropic_semiring semiring, const tropic_mpi_matrix *matrix,
                                 const tropic_closure_options *options)
{
    request self;
    tropic_status status = begin(&self, __func__, grid, context, options);
    if (status == TROPIC_OK)
        status = check_dense(&self, semiring, matrix);
    status = agree(&self, status);
    if (status == TROPIC_OK) {
        tropic_grid_exchange room;
        const tropic_dense dense = {
            &self.call, tropic_exchange_on_grid(&room, &self.call, grid, &matrix->layout),
            tropic_algebra_of(semiring, matrix->local.type), matrix->layout.rows};
        status = tropic_close_dense(&dense, &matrix->local, &self.options, NULL);
    }
    return tropic_call_end(&self.call, status);
}

static void add_graph_terms(request *self, const tropic_solver *solver)
{
    const tropic_edges *edges = &solver->edges;
    const size_t count = (size_t)edges->count;
    tropic_mpi_terms *terms = &self->terms;
    tropic_mpi_term(terms, NULL, "semiring", solver->algebra.semiring);
    tropic_mpi_term(terms, "edges", "type", edges->type);
    tropic_mpi_term(terms, "edges", "vertices", edges->vertices);
    tropic_mpi_term(terms, "edges", "count", edges->count);
    tropic_mpi_term_bytes(terms, "edges.from", edges->from, count * sizeof *edges->from);
    tropic_mpi_term_bytes(terms, "edges.to", edges->to, count * sizeof *edges->to);
    tropic_mpi_term_bytes(terms, "edges.weights", edges->weights,
                          edges->weights ? count * tropic_type_size(edges->type) : 0);
    tropic_mpi_term_bytes(terms, "the order of elimination", solver->elimination.vertices,
                          (size_t)solver->elimination.eliminated * sizeof(int32_t));
}

static tropic_status begin_step(request *self, const char *name, tropic_mpi_grid *grid,
                                const tropic_solver *solver, const tropic_mpi_matrix *core,
                                const tropic_closure_options *options)
{
    TROPIC_TRY(begin(self, name, grid, solver ? solver->context : NULL, options));
    TROPIC_TRY(tropic_check_present("solver", solver));
    TROPIC_TRY(tropic_mpi_check_output(grid, self->call.context, "core", core, &self->terms));
    return tropic_check_core(solver, core->layout.rows, core->layout.cols, &core->local);
}

static tropic_status close_core(request *self, tropic_solver *solver, const tropic_mpi_matrix *core)
{
    tropic_grid_exchange room;
    return tropic_close_core(&self->call,
                             tropic_exchange_on_grid(&room, &self->call, self->grid, &core->layout),
                             solver, &core->local, &self->options);
}

tropic_status tropic_mpi_solver_close_core(tropic_mpi_grid *grid, tropic_solver *solver,
                                           const tropic_mpi_matrix *core,
                                           const tropic_closure_options *options)
{
    request self;
    tropic_status status = begin_step(&self, __func__, grid, solver, core, options);
    if (status == TROPIC_OK) {
        add_graph_terms(&self, solver);
        status = check_pivots(&self, solver->core_count);
    }
    status = agree(&self, status);
    if (status == TROPIC_OK)
        status = close_core(&self, solver, core);
    return tropic_call_end(&self.call, status);
}

static bool is_small(const tropic_solver *solver, int ranks)
{
    enum { ALWAYS_BYTES = 4 << 20, MOST_BYTES = 1 << 30, SHARE_OF_PAIRS = 5 };
    const double n = (double)solver->edges.vertices, core = (double)solver->core_count;
    const double bytes = core * core * (double)tropic_type_size(solver->edges.type);
    return (bytes <= ALWAYS_BYTES && 2 * core <= n) ||
           (bytes <= MOST_BYTES && core * core * ranks * SHARE_OF_PAIRS <= n * n);
}

static tropic_status copy_core_to_all(request *self, tropic_solver *solver,
                                      const tropic_mpi_matrix *core)
{
    tropic_call *call = &self->call;
    tropic_mpi_grid *grid = self->grid;
    const tropic_type type = core->local.type;
    const int64_t size = solver->core_count;
    tropic_matrix *whole = &solver->whole_core, staging = {0};
    tropic_release_matrix(call, whole);
    tropic_status status = tropic_allocate_core(call, solver, size, size, whole);
    if (status == TROPIC_OK && whole->memory == TROPIC_DEVICE)
        status = tropic_allocate_matrix(call, type, TROPIC_HOST, size, size, &staging);
    const tropic_matrix *on_host = staging.data ? &staging : whole;
    status = tropic_mpi_agree_on(grid, status, NULL);
    if (status == TROPIC_OK)
        status = tropic_mpi_gather(grid, call->context, 0, core, on_host);
    if (status == TROPIC_OK)
        status = tropic_mpi_tell_all(grid, 0, on_host->data,
                                     size * size * (int64_t)tropic_type_size(type));
    if (status == TROPIC_OK)
        status = tropic_mpi_agree_on(
            grid, staging.data ? tropic_move(call->context, staging, *whole) : TROPIC_OK, NULL);
    tropic_release_matrix(call, &staging);
    if (status != TROPIC_OK)
        tropic_release_matrix(call, whole);
    return status;
}

static tropic_status rows_of_sources(request *self, tropic_solver *solver,
                                     const tropic_mpi_matrix *core, const tropic_matrix *distances)
{
    tropic_call *call = &self->call;
    tropic_mpi_grid *grid = self->grid;
    if (grid->info.ranks == 1)
        return tropic_solve_rows(call, NULL, solver, &core->local, distances, &self->options);
    if (!is_small(solver, grid->info.ranks)) {
        tropic_grid_exchange room;
        return tropic_solve_rows(call, tropic_exchange_on_grid(&room, call, grid, &core->layout),
                                 solver, &core->local, distances, &self->options);
    }
    int64_t lacks_copy = !solver->whole_core.data;
    TROPIC_TRY(tropic_mpi_maximum(grid, 1, &lacks_copy));
    if (lacks_copy)
        TROPIC_TRY(copy_core_to_all(self, solver, core));
    return tropic_mpi_agree_on(
        grid, tropic_solve_rows(call, NULL, solver, &solver->whole_core, distances, &self->options),
        NULL);
}

/* For a rank that names no sources, lists the vertices that follow the lower ranks' rows. */
static tropic_status number_rows(request *self, int64_t rows, int64_t n, int32_t **sources)
{
    int64_t end;
    TROPIC_TRY(TROPIC_MPI_CALL(MPI_Scan, &rows, &end, 1, MPI_INT64_T, MPI_SUM, self->grid->comm));
    if (self->options.sources || rows == 0)
        return TROPIC_OK;
    if (end > n)
        return TROPIC_FAIL(TROPIC_INVALID_ARGUMENT,
                           "distances has %" PRId64 " rows on the ranks up to this one, but the "
                           "graph has %" PRId64 " vertices",
                           end, n);
    *sources = tropic_host_array(rows, sizeof **sources, "the sources");
    if (!*sources)
        return TROPIC_OUT_OF_MEMORY;
    for (int64_t row = 0; row < rows; row++)
        (*sources)[row] = (int32_t)(end - rows + row);
    self->options.sources = *sources;
    return TROPIC_OK;
}

tropic_status tropic_mpi_solver_rows(tropic_mpi_grid *grid, tropic_solver *solver,
                                     const tropic_mpi_matrix *core, const tropic_matrix *distances,
                                     const tropic_closure_options *options)
{
    request self;
    int32_t *sources = NULL;
    tropic_status status = begin_step(&self, __func__, grid, solver, core, options);
    if (status == TROPIC_OK) {
        tropic_mpi_term(&self.terms, "edges", "vertices", solver->edges.vertices);
        status = tropic_check_rows(self.call.context, &solver->edges, &core->local, distances,
                                   &self.options);
    }
    status = agree(&self, status);
    if (status == TROPIC_OK)
        status = agree(&self, number_rows(&self, distances->rows, distances->cols, &sources));
    if (status == TROPIC_OK)
        status = rows_of_sources(&self, solver, core, distances);
    free(sources);
    return tropic_call_end(&self.call, status);
}

static tropic_status close_through_core(request *self, tropic_solver *solver,
                                        const tropic_matrix *distances)
{
    tropic_mpi_grid *grid = self->grid;
    const int64_t size = solver->core_count;
    tropic_mpi_matrix core = {.layout = tropic_mpi_default_layout(grid, size, size)};
    int32_t *sources = NULL;
    self->options.first_pivot = 0;
    tropic_status status = number_rows(self, distances->rows, distances->cols, &sources);
    if (status == TROPIC_OK)
        status =
            tropic_allocate_core(&self->call, solver, tropic_mpi_local_rows(grid, &core.layout),
                                 tropic_mpi_local_cols(grid, &core.layout), &core.local);
    status = tropic_mpi_agree_on(grid, status, NULL);
    if (status == TROPIC_OK)
        status = close_core(self, solver, &core);
    if (status == TROPIC_OK)
        status = rows_of_sources(self, solver, &core, distances);
    tropic_release_matrix(&self->call, &core.local);
    free(sources);
    return status;
}

static tropic_status eliminate(request *self, tropic_semiring semiring, const tropic_edges *edges,
                               const tropic_matrix *distances, tropic_solver **solver)
{
    tropic_context *context = self->call.context;
    TROPIC_TRY(tropic_check_edges(semiring, edges));
    TROPIC_TRY(tropic_check_rows(context, edges, NULL, distances, &self->options));
    TROPIC_TRY(tropic_make_solver(context, semiring, edges, &self->options, solver));
    add_graph_terms(self, *solver);
    tropic_mpi_term(&self->terms, "options", "block", self->options.block);
    return TROPIC_OK;
}

tropic_status tropic_mpi_sparse_closure(tropic_mpi_grid *grid, tropic_context *context,
                                        tropic_semiring semiring, const tropic_edges *edges,
                                        const tropic_matrix *distances,
                                        const tropic_closure_options *options)
{
    request self;
    tropic_solver *solver = NULL;
    tropic_status status = begin(&self, __func__, grid, context, options);
    if (status == TROPIC_OK)
        status = eliminate(&self, semiring, edges, distances, &solver);
    status = agree(&self, status);
    if (status == TROPIC_OK && solver)
        status = close_through_core(&self, solver, distances);
    tropic_solver_destroy(solver);
    return tropic_call_end(&self.call, status);
}
