#include "closure/dense/share.h"

#include "core/arithmetic.h"
#include "core/view.h"

tropic_entry_range tropic_scan(tropic_comm *comm, tropic_semiring semiring,
                               const tropic_matrix *share)
{
    tropic_context *owner = tropic_owner_of(comm, share->memory);
    tropic_entry_range range = {.count = 0};
    TROPIC_DO(comm, owner->backend->closure->scan(owner, semiring, share, &range));
    return range;
}

void tropic_fill(tropic_comm *comm, tropic_scalar value, tropic_matrix view)
{
    tropic_context *owner = tropic_owner_of(comm, view.memory);
    TROPIC_DO(comm, owner->backend->fill(owner, value, &view));
}

void tropic_fill_diagonal(tropic_comm *comm, const tropic_distribution *distribution,
                          tropic_part part, tropic_window window, tropic_scalar value,
                          tropic_matrix local)
{
    const tropic_axis *rows = &distribution->rows, *cols = &distribution->cols;
    const int64_t above = tropic_axis_before(rows, part.row, window.row);
    const int64_t left = tropic_axis_before(cols, part.col, window.col);
    const int64_t last = tropic_min(window.row + window.rows, window.col + window.cols);
    for (int64_t first = tropic_max(window.row, window.col), end; first < last; first = end) {
        end = tropic_min(
            last, tropic_min(tropic_axis_run_end(rows, first), tropic_axis_run_end(cols, first)));
        const tropic_range row = tropic_axis_local(rows, part.row, first, end - first);
        const tropic_range col = tropic_axis_local(cols, part.col, first, end - first);
        if (row.count && col.count)
            tropic_fill(comm, value,
                        tropic_view_diagonal(tropic_view_block(
                            local, row.first - above, col.first - left, row.count, col.count)));
    }
}

tropic_dist_matrix tropic_take_whole_rows(tropic_comm *comm, const tropic_dist_matrix *band)
{
    const int ranks = comm->group.ranks;
    const int64_t rows = band->distribution.rows.size, cols = band->distribution.cols.size;
    if (ranks == 1)
        return tropic_dist_whole(band->local);
    return tropic_take_dist(
        comm, tropic_distribution_by_rows(ranks, rows, cols, tropic_ceil_div(rows, ranks)),
        band->local.type, comm->group.keeps_on_device ? band->local.memory : TROPIC_HOST);
}

int32_t *tropic_take_row_numbers(tropic_comm *comm, const tropic_dist_matrix *rows, int64_t first)
{
    int32_t *numbers = tropic_take_array(comm, rows->local.rows, sizeof *numbers);
    for (int64_t i = 0; numbers && i < rows->local.rows; i++)
        numbers[i] =
            (int32_t)(first + tropic_axis_global(&rows->distribution.rows, comm->group.rank, i));
    return numbers;
}
