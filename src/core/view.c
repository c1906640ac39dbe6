#include "core/view.h"

#include "core/arithmetic.h"

/* Unsigned, because the view has not been checked yet and may be absurd. */
static void *advanced(const tropic_matrix *view, uint64_t elements)
{
    if (!view->data || tropic_view_is_empty(view))
        return view->data;
    return (char *)view->data + (ptrdiff_t)(elements * tropic_type_size(view->type));
}

tropic_matrix tropic_view(const void *data, tropic_type type, tropic_memory memory, int64_t rows,
                          int64_t cols)
{
    return (tropic_matrix){.data = (void *)data,
                           .type = type,
                           .memory = memory,
                           .rows = rows,
                           .cols = cols,
                           .batch = 1,
                           .row_stride = cols,
                           .col_stride = 1};
}

tropic_matrix tropic_view_transposed(tropic_matrix view)
{
    tropic_matrix transposed = view;
    transposed.rows = view.cols;
    transposed.cols = view.rows;
    transposed.row_stride = view.col_stride;
    transposed.col_stride = view.row_stride;
    return transposed;
}

static bool lies_inside(int64_t first, int64_t count, int64_t extent)
{
    return first >= 0 && count >= 0 && first <= extent && count <= extent - first;
}

tropic_matrix tropic_view_block(tropic_matrix view, int64_t row, int64_t col, int64_t rows,
                                int64_t cols)
{
    if (!lies_inside(row, rows, view.rows) || !lies_inside(col, cols, view.cols)) {
        view.rows = -1;
        return view;
    }
    view.rows = rows;
    view.cols = cols;
    view.data = advanced(&view, (uint64_t)row * (uint64_t)view.row_stride +
                                    (uint64_t)col * (uint64_t)view.col_stride);
    return view;
}

tropic_matrix tropic_view_batched(tropic_matrix view, int64_t batch, int64_t batch_stride)
{
    view.batch = batch;
    view.batch_stride = batch_stride;
    return view;
}

tropic_matrix tropic_view_matrices(tropic_matrix view, int64_t first, int64_t count)
{
    view.batch = count;
    view.data = advanced(&view, (uint64_t)first * (uint64_t)view.batch_stride);
    return view;
}

tropic_matrix tropic_view_diagonal(tropic_matrix view)
{
    view.cols = tropic_min(view.rows, view.cols);
    view.col_stride = view.cols > 1 ? view.row_stride + view.col_stride : 1;
    view.rows = 1;
    return view;
}
