/* A sparse x dense product: which kernel takes it, and in what form it wants the sparse factor. */
#include "core/arithmetic.h"
#include "core/error.h"
#include "core/product.h"
#include "core/view.h"
#include "cpu/elementwise/loops.h"
#include "cpu/entries.h"
#include "cpu/isa.h"
#include "cpu/sparse/columns.h"
#include "cpu/sparse/kernels.h"
#include "cpu/sparse/panels.h"
#include "cpu/team.h"
#include "cpu/tuning.h"
#include "cpu/workspace.h"

#include <stdlib.h>

TROPIC_TYPED_TABLE(tropic_column_kernels, column_table, tropic_column_kernels);

static double terms_of(const tropic_product *product, const tropic_csr *a)
{
    return (double)(a->count + product->c.rows) * (double)(product->c.cols * product->c.batch);
}

/* ---- One column at a time ---- */

typedef struct column_job {
    const tropic_product *product;
    const tropic_csr *a;
    int64_t parts; /* of each matrix */
} column_job;

static void gather_rows(const void *argument, int64_t task, int thread)
{
    (void)thread;
    const column_job *job = argument;
    const tropic_product one = tropic_product_matrices(job->product, task / job->parts, 1);
    const int64_t part = task % job->parts;
    const int64_t top = tropic_balanced_start(job->a, one.c.rows, job->parts, part);
    const int64_t bottom = tropic_balanced_start(job->a, one.c.rows, job->parts, part + 1);
    const tropic_product block = tropic_product_block(&one, top, 0, bottom - top, one.c.cols);
    column_table[one.c.type]->gather(&block, job->a, top);
}

static void scatter_column(const void *argument, int64_t task, int thread)
{
    (void)thread;
    const column_job *job = argument;
    const tropic_product one = tropic_product_matrices(job->product, task / job->parts, 1);
    const tropic_product column = tropic_product_block(&one, 0, task % job->parts, one.c.rows, 1);
    const tropic_loops *loops = tropic_loops_of(one.c.type);
    if (column.accumulate || column.witness.data) {
        loops->absorb(&column, NULL);
    } else {
        const tropic_matrix row = tropic_view_transposed(column.c);
        loops->fill(tropic_zero_of(one.semiring, one.c.type), &row);
    }
    column_table[one.c.type]->scatter(&column, job->a);
}

static void run_columns(const tropic_context *context, const tropic_product *product,
                        const tropic_csr *a, bool by_columns)
{
    const int threads = tropic_team_size(context, TROPIC_SCALAR_TERM_CYCLES * terms_of(product, a));
    const int64_t tasks = threads > 1 ? threads * TROPIC_TASKS_PER_THREAD : 1;
    const column_job job = {
        product, a, by_columns ? product->c.cols : tropic_ceil_div(tasks, product->c.batch)};
    tropic_team_run(threads, product->c.batch * job.parts,
                    by_columns ? scatter_column : gather_rows, &job);
}

/* ---- Panels of columns ---- */

static bool suits_panels(const tropic_product *product, const tropic_csr *a, bool by_columns)
{
    const tropic_type type = product->c.type;
    const int64_t cols = product->c.cols, depth = product->b.rows;
    const bool narrow_positions = product->witness.data && tropic_type_size(type) < sizeof(int32_t);
    if (a->count == 0 || depth > (narrow_positions ? INT16_MAX : INT32_MAX) ||
        (product->witness.data && type == TROPIC_BOOL))
        return false;
    if (cols < TROPIC_SPARSE_PANEL_COLS ||
        (by_columns && cols * product->c.batch < TROPIC_SPARSE_TRANSPOSE_COLS))
        return false;
    return !tropic_panels_pack(product, a) ||
           (a->count >= depth / 2 && tropic_panel_bytes(type, depth) <= TROPIC_MOST_PANEL_BYTES);
}

static tropic_status run_panels(tropic_context *context, const tropic_product *product,
                                const tropic_csr *a)
{
    const int lanes = tropic_sparse_kernels_of(product->c.type)->lanes;
    const int threads =
        tropic_team_size(context, TROPIC_SCALAR_TERM_CYCLES * terms_of(product, a) / lanes);
    const size_t bytes =
        tropic_panels_pack(product, a) ? tropic_panel_bytes(product->b.type, product->b.rows) : 0;
    char *workspace;
    TROPIC_TRY(tropic_workspace_reserve(context, (size_t)threads * bytes, &workspace));
    tropic_panels_run(threads, product, a, workspace);
    return TROPIC_OK;
}

/* The vector kernel wants rows, and sorted ones for a witness. Two transpositions sort. */
static tropic_status run_panels_on_rows(tropic_context *context, const tropic_product *product,
                                        tropic_csr a, bool by_columns)
{
    const int64_t m = product->c.rows, k = product->b.rows;
    void *columns = NULL, *rows = NULL;
    if (!by_columns && product->witness.data && !tropic_csr_is_sorted(&a, m))
        TROPIC_TRY(tropic_csr_transpose(a, product->c.type, m, k, &a, &columns));
    tropic_status status = TROPIC_OK;
    if (by_columns || columns)
        status = tropic_csr_transpose(a, product->c.type, k, m, &a, &rows);
    free(columns);
    if (status == TROPIC_OK)
        status = run_panels(context, product, &a);
    free(rows);
    return status;
}

tropic_status tropic_cpu_multiply_sparse(tropic_context *context,
                                         const tropic_sparse_product *sparse)
{
    const tropic_product product = sparse->product;
    const bool by_columns = sparse->a.by_columns != 0;
    tropic_csr a;
    TROPIC_TRY(tropic_csr_read(context, &sparse->a, &a));
    if (suits_panels(&product, &a, by_columns))
        return run_panels_on_rows(context, &product, a, by_columns);
    run_columns(context, &product, &a, by_columns);
    return TROPIC_OK;
}
