/* Small matrices go one to a thread, on the host. Large ones, and those that the small kernel
 * leaves, take the general method in turn. */
#include "closure/batches/batches.h"

#include "closure/batches/small.h"
#include "closure/calls/options.h"
#include "closure/sparse/matrix.h"
#include "core/arena.h"
#include "core/arithmetic.h"
#include "core/check.h"
#include "core/view.h"
#include "cpu/isa.h"
#include "cpu/team.h"

#include <inttypes.h>
#include <stdio.h>

TROPIC_KERNEL_TABLE(tropic_small_kernel, kernels, tropic_small_kernel);

/* The elements that a thread closes between two callbacks, and in one task. */
enum { CHUNK_ELEMENTS = 1 << 19, TASK_ELEMENTS = 1 << 13 };

typedef struct chunk {
    tropic_semiring semiring;
    tropic_matrix matrices, predecessors;
    int64_t per_task, workspace_bytes;
    char *workspaces;
    bool *closed;
} chunk;

static tropic_status check_batch(tropic_context *context, tropic_semiring semiring,
                                 const tropic_matrix *matrices,
                                 const tropic_closure_options *options)
{
    TROPIC_TRY(tropic_check_output(context, "matrix", matrices));
    TROPIC_TRY(tropic_check_square("matrix", matrices));
    TROPIC_TRY(tropic_check_semiring(semiring, matrices->type));
    TROPIC_TRY(tropic_check_restart("first_source", options->first_source, matrices->batch));
    const char *unserved = options->sources       ? "sources"
                           : options->first_pivot ? "first_pivot"
                                                  : tropic_table_option_in(options);
    if (unserved)
        return TROPIC_FAIL(TROPIC_INVALID_ARGUMENT, "%s is set, but a batch is closed whole",
                           unserved);
    if (!options->predecessors)
        return TROPIC_OK;
    if (matrices->type == TROPIC_U32 || matrices->type == TROPIC_U64)
        return TROPIC_FAIL(TROPIC_UNSUPPORTED, "predecessors is set, but type %s has none",
                           tropic_type_name(matrices->type));
    const char *const names[] = {"matrix", "predecessors"};
    const tropic_matrix *const views[] = {matrices, options->predecessors};
    TROPIC_TRY(tropic_check_output(context, names[1], views[1]));
    TROPIC_TRY(tropic_check_like(names[1], views[1], TROPIC_I32, names[0], views[0]));
    return tropic_check_apart(2, 2, names, views);
}

static void close_small(const void *argument, int64_t task, int thread)
{
    const chunk *self = argument;
    const tropic_small_kernel *kernel = kernels[tropic_isa_index()][self->matrices.type];
    const int64_t end = tropic_min((task + 1) * self->per_task, self->matrices.batch);
    for (int64_t p = task * self->per_task; p < end; p++) {
        const tropic_matrix matrix = tropic_view_matrices(self->matrices, p, end - p);
        const tropic_matrix predecessors = tropic_view_matrices(self->predecessors, p, end - p);
        self->closed[p] = kernel->close(self->semiring, &matrix, &predecessors,
                                        self->workspaces + thread * self->workspace_bytes);
    }
}

/* Room on the host for a view that is on the device. */
static tropic_matrix take_staging(tropic_comm *comm, tropic_matrix view)
{
    if (!view.data || view.memory == TROPIC_HOST)
        return view;
    const int64_t area = view.rows * view.cols;
    const tropic_matrix room = tropic_take_matrix(comm, view.type, TROPIC_HOST, view.batch, area);
    return tropic_view_batched(tropic_view_reshaped(room, view.rows, view.cols), view.batch, area);
}

static void close_all_small(tropic_comm *comm, chunk self)
{
    const tropic_matrix matrices = self.matrices, predecessors = self.predecessors;
    const int64_t n = matrices.rows;
    const int threads =
        tropic_team_size(&comm->host, (double)matrices.batch * (double)(n * n * (n + 16)) / 4);
    self.per_task = tropic_ceil_div(TASK_ELEMENTS, n * n);
    self.workspace_bytes =
        2 * n *
        tropic_round_up(n * (int64_t)tropic_type_size(matrices.type), TROPIC_SMALL_ROW_GRAIN);
    self.workspaces = tropic_take(comm, TROPIC_HOST, threads * self.workspace_bytes);
    self.matrices = take_staging(comm, matrices);
    self.predecessors = take_staging(comm, predecessors);
    tropic_move(comm, comm->context, matrices, self.matrices);
    if (tropic_works(comm))
        tropic_team_run(threads, tropic_ceil_div(matrices.batch, self.per_task), close_small,
                        &self);
    tropic_move(comm, comm->context, self.matrices, matrices);
    tropic_move(comm, comm->context, self.predecessors, predecessors);
}

static void close_in_general(tropic_comm *comm, const chunk *self, int64_t p,
                             const tropic_closure_options *callers)
{
    const tropic_mark mark = comm->held;
    const tropic_dist_matrix whole = tropic_dist_whole(tropic_view_matrices(self->matrices, p, 1));
    const tropic_matrix predecessors = tropic_view_matrices(self->predecessors, p, 1);
    tropic_matrix weights = whole.local;
    tropic_closure_options options = {
        .block = callers->block, .cycle_vertex = callers->cycle_vertex, .method = callers->method};
    if (predecessors.data) {
        weights =
            tropic_take_matrix(comm, weights.type, weights.memory, weights.rows, weights.cols);
        tropic_move(comm, comm->context, whole.local, weights);
        options.predecessors = &predecessors;
        options.weights = &weights;
    }
    if (tropic_works(comm))
        tropic_close_matrix(comm, self->semiring, &whole, &options);
    tropic_agree(comm);
    tropic_recycle(comm, mark);
}

static void close_chunk(tropic_comm *comm, chunk self, int64_t first,
                        const tropic_closure_options *options)
{
    const tropic_mark mark = comm->held;
    self.closed = tropic_take_array(comm, self.matrices.batch, sizeof *self.closed);
    if (self.matrices.rows <= TROPIC_SMALL_VERTICES)
        close_all_small(comm, self);
    for (int64_t p = 0; p < self.matrices.batch && tropic_works(comm); p++) {
        if (self.closed[p])
            continue;
        close_in_general(comm, &self, p, options);
        char which[48];
        snprintf(which, sizeof which, "in matrix %" PRId64 ", ", first + p);
        if (!tropic_works(comm))
            tropic_reword(comm, which, "");
    }
    tropic_recycle(comm, mark);
}

void tropic_close_batch(tropic_comm *comm, tropic_semiring semiring, const tropic_matrix *matrices,
                        const tropic_closure_options *options)
{
    TROPIC_DO(comm, check_batch(comm->context, semiring, matrices, options));
    if (!tropic_works(comm) || tropic_view_is_empty(matrices))
        return;
    const tropic_matrix predecessors =
        options->predecessors ? *options->predecessors : (tropic_matrix){0};
    const int64_t total = matrices->batch;
    const int64_t step =
        tropic_ceil_div((int64_t)CHUNK_ELEMENTS * tropic_context_threads(&comm->host),
                        matrices->rows * matrices->cols);
    for (int64_t done = options->first_source; done < total && tropic_works(comm);) {
        const int64_t count = tropic_min(step, total - done);
        close_chunk(comm,
                    (chunk){semiring, tropic_view_matrices(*matrices, done, count),
                            .predecessors = tropic_view_matrices(predecessors, done, count)},
                    done, options);
        done += count;
        if (tropic_works(comm) && options->progress &&
            options->progress(TROPIC_PHASE_SOURCES, done, total, options->user_data) &&
            done < total)
            tropic_note(comm, TROPIC_FAIL(TROPIC_STOPPED,
                                          "the callback stopped it after %" PRId64 " of %" PRId64
                                          " matrices",
                                          done, total));
    }
}
