#include "cpu/prune/spans.h"

#include "core/arithmetic.h"
#include "core/product.h"
#include "cpu/elementwise/loops.h"
#include "cpu/sparse/kernels.h"
#include "cpu/team.h"

#include <stdatomic.h>

bool tropic_spans_take(const tropic_product *product)
{
    return tropic_product_of(product->semiring) == TROPIC_OP_PLUS && product->a.col_stride == 1 &&
           product->b.col_stride == 1 &&
           product->b.cols >= tropic_sparse_kernels_of(product->c.type)->panel_cols;
}

size_t tropic_spans_bytes(tropic_type type, int64_t depth)
{
    return (size_t)tropic_round_up((TROPIC_MOST_SPANS + 1) * depth + 64, 64) *
           tropic_type_size(type);
}

typedef struct span_job {
    const tropic_product *product;
    double most_terms;
    int64_t row_parts, col_parts;
    char *workspace;
    atomic_bool *unfinished;
} span_job;

static void run_part(const void *argument, int64_t task, int thread)
{
    const span_job *job = argument;
    const tropic_matrix *c = &job->product->c;
    const tropic_sparse_kernels *kernels = tropic_sparse_kernels_of(c->type);
    const int64_t i = task % job->row_parts, j = task / job->row_parts;
    const int64_t top = tropic_part_start(c->rows, 1, job->row_parts, i);
    const int64_t rows = tropic_part_start(c->rows, 1, job->row_parts, i + 1) - top;
    const int64_t left = tropic_part_start(c->cols, kernels->panel_cols, job->col_parts, j);
    const int64_t right = tropic_part_start(c->cols, kernels->panel_cols, job->col_parts, j + 1);
    const tropic_product part = tropic_product_block(job->product, top, left, rows, right - left);
    char *space = job->workspace + (size_t)thread * tropic_spans_bytes(c->type, part.a.cols);
    int64_t formed;
    const int64_t done =
        *job->unfinished ? 0 : kernels->by_spans(&part, job->most_terms, space, &formed);
    if (done == rows)
        return;
    *job->unfinished = true;
    const tropic_product rest = tropic_product_block(&part, done, 0, rows - done, part.c.cols);
    tropic_loops_of(c->type)->absorb(&rest, NULL);
}

tropic_block_outcome tropic_prune_spans(const tropic_product *product, double most_terms,
                                        int threads, char *workspace)
{
    const int64_t span = tropic_sparse_kernels_of(product->c.type)->panel_cols;
    const int64_t col_parts = tropic_ceil_div(product->c.cols, TROPIC_MOST_SPANS * span);
    /* Each part of the rows finds B's bests for itself, so they are the fewest that share evenly.
     */
    int64_t row_parts = 1;
    while (row_parts * col_parts % threads && row_parts * col_parts < 4 * (int64_t)threads)
        row_parts++;
    atomic_bool unfinished = false;
    const span_job job = {product,   most_terms, tropic_min(row_parts, product->c.rows),
                          col_parts, workspace,  &unfinished};
    tropic_team_run(threads, job.row_parts * col_parts, run_part, &job);
    return unfinished ? TROPIC_BLOCK_UNFINISHED : TROPIC_BLOCK_DONE;
}
