#include "closure/dense/dense.h"

#include "closure/dense/floyd_warshall.h"
#include "closure/dense/overflow.h"
#include "closure/dense/predecessors.h"
#include "closure/dense/share.h"
#include "closure/policy.h"
#include "core/arithmetic.h"
#include "core/view.h"

#include <inttypes.h>

tropic_dist_matrix tropic_take_upload(tropic_comm *comm, const tropic_dist_matrix *matrix)
{
    const tropic_matrix *share = &matrix->local;
    const double bytes =
        (double)share->rows * (double)share->cols * (double)tropic_type_size(share->type);
    if (share->memory == TROPIC_DEVICE || tropic_choose_memory(comm, bytes) == TROPIC_HOST ||
        comm->status != TROPIC_OK)
        return *matrix;
    const tropic_mark mark = comm->held;
    const tropic_dist_matrix copy =
        tropic_take_dist(comm, matrix->distribution, share->type, TROPIC_DEVICE);
    /* Other programs on the GPU may have taken the room meanwhile. */
    if (comm->status == TROPIC_OUT_OF_MEMORY) {
        comm->status = TROPIC_OK;
        tropic_release(comm, mark);
        return *matrix;
    }
    tropic_move(comm, comm->context, *share, copy.local);
    return copy;
}

void tropic_find_all_predecessors(tropic_comm *comm, const tropic_algebra *algebra,
                                  const tropic_dist_matrix *closure,
                                  const tropic_closure_options *options)
{
    const tropic_dist_matrix result = {closure->distribution, *options->predecessors};
    tropic_predecessor_search search = {
        *algebra, {closure->distribution, *options->weights}, .closure = &closure->local};
    const int64_t n = closure->distribution.rows.size, height = tropic_band_rows(comm, closure);
    for (int64_t first = 0; first < n && tropic_agree(comm); first += height) {
        const tropic_mark mark = comm->held;
        const tropic_range rows = {first, tropic_min(height, n - first)};
        const tropic_dist_matrix from = tropic_dist_rows(comm, closure, rows);
        const tropic_dist_matrix to = tropic_dist_rows(comm, &result, rows);
        const tropic_dist_matrix distances = tropic_take_whole_rows(comm, &from);
        const tropic_dist_matrix predecessors = tropic_take_whole_rows(comm, &to);
        tropic_redistribute(comm, &from, NULL, &distances);
        search.band = &from;
        tropic_find_predecessors(comm, &search, &distances,
                                 tropic_take_row_numbers(comm, &distances, first),
                                 predecessors.local);
        tropic_redistribute(comm, &predecessors, NULL, &to);
        tropic_release(comm, mark);
    }
    tropic_free_csr(&search.out_edges);
}

/* All that follows the last pivot. */
static void finish(tropic_comm *comm, const tropic_dense *dense, const tropic_dist_matrix *closure,
                   const tropic_closure_options *options)
{
    const tropic_algebra *algebra = &dense->algebra;
    const int64_t n = closure->distribution.rows.size;
    const bool gaps = tropic_can_overflow(algebra) && tropic_check_overflow(comm, algebra, closure);
    if (dense->may_have_gaps)
        *dense->may_have_gaps = gaps;
    else if (gaps)
        tropic_check_gaps(comm, algebra, closure, (tropic_range){0, n});
    /* Rounding on a cycle that breaks even can leave the diagonal slightly off. */
    if (algebra->is_real && !comm->dry)
        tropic_fill_diagonal(comm, &closure->distribution, tropic_my_part(comm, closure),
                             (tropic_window){0, 0, n, n},
                             tropic_one_of(algebra->semiring, algebra->type), closure->local);
    if (options->predecessors)
        tropic_find_all_predecessors(comm, algebra, closure, options);
}

void tropic_close_dense(tropic_comm *comm, const tropic_dense *dense,
                        const tropic_closure_options *options)
{
    const tropic_algebra *algebra = &dense->algebra;
    const int64_t n = dense->matrix.distribution.rows.size;
    if (n == 0)
        return;
    if (algebra->product == TROPIC_OP_TIMES) {
        const tropic_entry_range range = tropic_scan(comm, algebra->semiring, &dense->matrix.local);
        if (range.count)
            TROPIC_DO(comm, tropic_check_weight(algebra, "matrix", range.low));
    }
    const tropic_mark mark = comm->held;
    const tropic_dist_matrix matrix = tropic_take_upload(comm, &dense->matrix);
    int64_t cycle;
    const int64_t done = tropic_floyd_warshall(comm, algebra->semiring, &matrix, options, &cycle);
    if (cycle >= 0)
        TROPIC_DO(comm,
                  tropic_report_cycle(algebra, dense->vertices ? dense->vertices[cycle] : cycle,
                                      options->cycle_vertex));
    else if (done == n)
        finish(comm, dense, &matrix, options);
    tropic_move(comm, comm->context, matrix.local, dense->matrix.local);
    if (tropic_agree(comm) && done < n)
        TROPIC_DO(comm,
                  TROPIC_FAIL(TROPIC_STOPPED,
                              "the callback stopped it after %" PRId64 " of %" PRId64 " pivots",
                              done, n));
    tropic_release(comm, mark);
}
