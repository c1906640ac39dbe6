#include "entries.h"

#include "core/arithmetic.h"
#include "core/error.h"
#include "core/memory.h"
#include "core/view.h"

#include <stdlib.h>

static tropic_status scan_to_host(tropic_context *context, tropic_semiring semiring,
                                  const tropic_matrix *view, int count, tropic_entry_range *ranges)
{
    const tropic_backend *backend = context->backend;
    const int64_t words = count * (int64_t)(sizeof *ranges / sizeof(int64_t));
    const tropic_matrix on_host = tropic_view(ranges, TROPIC_I64, TROPIC_HOST, 1, words);
    tropic_matrix on_device = tropic_view(NULL, TROPIC_I64, TROPIC_DEVICE, 1, words);
    TROPIC_TRY(backend->allocate(context, TROPIC_SPACE_TEMPORARY, (size_t)count * sizeof *ranges,
                                 &on_device.data));
    tropic_status status = tropic_cuda_scan_parts(context, semiring, view, count, on_device.data);
    if (status == TROPIC_OK)
        status = backend->copy(context, &on_device, &on_host);
    backend->release(context, TROPIC_SPACE_TEMPORARY, on_device.data);
    return status == TROPIC_OK ? backend->finish(context) : status;
}

static tropic_status scan(tropic_context *context, tropic_semiring semiring,
                          const tropic_matrix *view, tropic_entry_range *range)
{
    enum { MOST_BLOCKS = 1024, ELEMENTS_PER_BLOCK = 1 << 14 };
    *range = (tropic_entry_range){.count = 0};
    if (tropic_view_is_empty(view))
        return TROPIC_OK;
    const tropic_matrix by_rows = view->row_stride == 1 ? tropic_view_transposed(*view) : *view;
    const int count =
        TROPIC_SCAN_WARPS *
        (int)tropic_min(MOST_BLOCKS, tropic_ceil_div(view->rows * view->cols, ELEMENTS_PER_BLOCK));
    tropic_entry_range *ranges = tropic_host_array(count, sizeof *ranges, "a scan");
    if (!ranges)
        return TROPIC_OUT_OF_MEMORY;
    const tropic_status status = scan_to_host(context, semiring, &by_rows, count, ranges);
    for (int i = 0; i < count && status == TROPIC_OK; i++)
        tropic_merge_ranges(view->type, range, &ranges[i]);
    free(ranges);
    return status;
}

const tropic_closure_kernels tropic_cuda_closure_kernels = {
    tropic_cuda_close_tile, scan,
    tropic_cuda_sweep,      tropic_cuda_multiply_sparse,
    tropic_cuda_inspect,    tropic_cuda_collapse_walks,
    tropic_cuda_sweep_tree};
