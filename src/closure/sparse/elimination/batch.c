#include "closure/sparse/elimination/batch.h"

#include "closure/dense/product.h"
#include "closure/dense/share.h"
#include "core/arithmetic.h"
#include "core/view.h"

int64_t tropic_batch_row_bytes(const tropic_solver *solver)
{
    const int64_t n = solver->edges.vertices;
    return (n + 3 * solver->core_count) * (int64_t)tropic_type_size(solver->edges.type) +
           n * (int64_t)sizeof(int32_t);
}

void tropic_take_batch_buffers(tropic_comm *comm, const tropic_row_request *request,
                               bool predecessors, int64_t capacity, int threads,
                               tropic_batch_buffers *buffers)
{
    const int64_t n = request->solver->edges.vertices, core = request->solver->core_count;
    const tropic_type type = request->distances.type;
    buffers->room = tropic_take_lane_room(comm, request->solver, tropic_own_memory(comm), n + core,
                                          predecessors, capacity, threads);
    buffers->entries = tropic_take_matrix(comm, type, request->core.local.memory, capacity, core);
    buffers->exits = tropic_take_matrix(comm, type, request->core.local.memory, capacity, core);
}

typedef struct batch {
    tropic_comm *comm;
    const tropic_row_request *request;
    const tropic_batch_buffers *buffers;
    tropic_range rows;
    tropic_lanes lanes;
} batch;

/* Between the lanes' ports and the batch's rows of a buffer. */
static void transpose_ports(const batch *self, tropic_matrix buffer, bool into_lanes)
{
    tropic_transpose_lanes(self->comm, &self->buffers->room.lanes, self->request->distances.cols,
                           tropic_view_rows(buffer, 0, self->rows.count), into_lanes);
}

static void sweep(const batch *self, const tropic_sweep *steps, bool afresh)
{
    tropic_context *context = self->comm->context;
    TROPIC_DO(self->comm,
              context->backend->closure->sweep(context, self->request->solver->algebra.semiring,
                                               steps, &self->lanes, afresh));
}

static void climb(batch *self)
{
    int32_t *sources = self->buffers->room.host_sources.data;
    for (int64_t i = 0; i < self->rows.count; i++)
        sources[i] = tropic_source_of(self->request, self->rows.first + i);
    self->lanes = tropic_start_lanes(self->comm, &self->buffers->room, self->rows.count);
    sweep(self, &self->request->tables.up, true);
    transpose_ports(self, self->buffers->entries, false);
}

/* Shorter batches are padded with rows of the zero, which cost the kernel nothing. */
static void cross_core(const batch *self, int64_t height)
{
    const tropic_solver *solver = self->request->solver;
    const int ranks = self->comm->group.ranks;
    const tropic_distribution rows =
        tropic_distribution_by_rows(ranks, ranks * height, solver->core_count, height);
    const tropic_dist_product product = {
        .semiring = solver->algebra.semiring,
        .kind = TROPIC_SPARSE_A,
        .a = {rows, tropic_view_rows(self->buffers->entries, 0, height)},
        .b = self->request->core,
        .c = {rows, tropic_view_rows(self->buffers->exits, 0, height)}};
    if (self->rows.count < height)
        tropic_fill(self->comm, tropic_zero_of(product.semiring, solver->algebra.type),
                    tropic_view_rows(product.a.local, self->rows.count, height - self->rows.count));
    tropic_multiply_dist(self->comm, &product);
}

void tropic_sweep_batch(tropic_comm *comm, const tropic_row_request *request,
                        const tropic_batch_buffers *buffers, tropic_range rows, int64_t most_rows)
{
    batch self = {comm, request, buffers, .rows = rows};
    if (rows.count > 0 && tropic_works(comm))
        climb(&self);
    cross_core(&self, most_rows);
    if (rows.count == 0 || !tropic_works(comm))
        return;
    transpose_ports(&self, buffers->exits, true);
    sweep(&self, &request->tables.down, false);
    tropic_deliver_lanes(comm, request->solver, &request->tables.in_edges, &buffers->room,
                         tropic_view_rows(request->distances, rows.first, rows.count),
                         tropic_view_rows(request->predecessors, rows.first, rows.count),
                         request->distances.rows);
}
