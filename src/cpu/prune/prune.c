/* Cuts a product into blocks whose kept elements fit the workspace, and falls back on the dense
 * kernel. */
#include "cpu/prune/prune.h"

#include "core/arithmetic.h"
#include "core/error.h"
#include "core/product.h"
#include "cpu/prune/block.h"
#include "cpu/prune/spans.h"
#include "cpu/sparse/kernels.h"
#include "cpu/team.h"
#include "cpu/tuning.h"

_Static_assert(TROPIC_PRUNE_MOST_DEPTH <= INT16_MAX, "a witness must fit a lane of any type");

static int64_t even_piece(int64_t extent, int64_t limit)
{
    return tropic_ceil_div(extent, tropic_ceil_div(extent, limit));
}

/* How many lines of a block fit the memory for their kept elements. */
static int64_t most_lines(const tropic_product *product, int64_t room)
{
    const int64_t entry = (int64_t)(sizeof(int32_t) + tropic_type_size(product->c.type));
    const int64_t fitting = TROPIC_PRUNE_KEPT_BYTES / (room * entry);
    return tropic_min(fitting / TROPIC_FLAG_BITS * TROPIC_FLAG_BITS, TROPIC_PRUNE_MOST_LINES);
}

static int team_for(const tropic_context *context, const tropic_product *product)
{
    const double m = (double)product->c.rows, n = (double)product->c.cols;
    return tropic_team_size(context, m * n + (m + n) * (double)product->a.cols);
}

static size_t workspace_bytes(const tropic_product *product, int threads)
{
    /* The most lines, each with all the room that it can have. */
    const int64_t depth = tropic_min(product->a.cols, TROPIC_PRUNE_MOST_DEPTH);
    const int64_t entry = (int64_t)(sizeof(int32_t) + tropic_type_size(product->c.type));
    const int64_t lines[] = {tropic_min(product->c.rows, TROPIC_PRUNE_MOST_LINES),
                             tropic_min(product->c.cols, TROPIC_PRUNE_MOST_LINES)};
    tropic_prune_plan widest = {0};
    for (int i = 0; i < 2; i++)
        widest.room[i] = tropic_min(tropic_prune_most_room(depth),
                                    TROPIC_PRUNE_KEPT_BYTES / (lines[i] * entry) + 1);
    const tropic_product slice = tropic_product_terms(product, 0, depth);
    const tropic_product block = tropic_product_block(&slice, 0, 0, lines[0], lines[1]);
    const size_t spans = (size_t)threads * tropic_spans_bytes(product->c.type, depth);
    return (size_t)tropic_max(
        tropic_max((int64_t)tropic_block_bytes(&block, &widest, threads), (int64_t)spans),
        (int64_t)tropic_sample_bytes(product->c.type, depth));
}

static bool is_deep_and_automatic(const tropic_product *product)
{
    return product->a.cols >= TROPIC_PRUNE_LEAST_DEPTH &&
           tropic_product_prune(product) == TROPIC_PRUNE_AUTO;
}

size_t tropic_prune_bytes(const tropic_product *product, int threads)
{
    const bool tries = is_deep_and_automatic(product)
                           ? tropic_prune_may_pay(product, threads)
                           : tropic_product_prune(product) == TROPIC_PRUNE_FORCE;
    return tries ? workspace_bytes(product, threads) : 0;
}

size_t tropic_prune_bytes_for_data(const tropic_product *product, int threads)
{
    tropic_prune_plan plan;
    return is_deep_and_automatic(product) && tropic_plan_for_zeros(product, threads, &plan)
               ? workspace_bytes(product, threads)
               : tropic_prune_bytes(product, threads);
}

typedef struct pruned_job {
    tropic_context *context;
    tropic_dense_product *dense;
    char *workspace;
    bool forced;
    bool gave_up; /* so the rest runs dense */
} pruned_job;

static tropic_status run_block(pruned_job *job, tropic_product block, const tropic_prune_plan *plan,
                               int threads)
{
    tropic_block_outcome outcome = TROPIC_BLOCK_UNTOUCHED;
    if (!job->gave_up)
        outcome = plan->span_terms > 0
                      ? tropic_prune_spans(&block, plan->span_terms, threads, job->workspace)
                      : tropic_prune_block(&block, plan, job->forced, threads, job->workspace);
    if (outcome == TROPIC_BLOCK_DONE)
        return TROPIC_OK;
    job->gave_up = !job->forced;
    if (outcome == TROPIC_BLOCK_UNFINISHED)
        tropic_product_resume(&block);
    return job->dense(job->context, &block);
}

static tropic_status run_slice(pruned_job *job, const tropic_product *slice)
{
    const int64_t m = slice->c.rows, n = slice->c.cols;
    const int threads = team_for(job->context, slice);
    tropic_prune_plan plan;
    if (job->gave_up ||
        (!tropic_sample_plan(slice, threads, job->workspace, &plan) && !job->forced)) {
        job->gave_up = true;
        return job->dense(job->context, slice);
    }
    if (plan.span_terms > 0)
        return run_block(job, *slice, &plan, threads);
    const int64_t rows = even_piece(m, most_lines(slice, plan.room[0]));
    const int64_t cols = even_piece(n, most_lines(slice, plan.room[1]));
    for (int64_t i = 0; i < m; i += rows)
        for (int64_t j = 0; j < n; j += cols)
            TROPIC_TRY(run_block(
                job,
                tropic_product_block(slice, i, j, tropic_min(rows, m - i), tropic_min(cols, n - j)),
                &plan, threads));
    return TROPIC_OK;
}

tropic_status tropic_prune_multiply(tropic_context *context, const tropic_product *product,
                                    char *workspace, tropic_dense_product *dense)
{
    pruned_job job = {context, dense, workspace,
                      tropic_product_prune(product) == TROPIC_PRUNE_FORCE, false};
    const bool turns = product->c.col_stride != 1 && product->c.row_stride == 1;
    const tropic_product all = turns ? tropic_product_transposed(product) : *product;
    const int64_t k = all.a.cols, depth = even_piece(k, TROPIC_PRUNE_MOST_DEPTH);
    for (int64_t p = 0; p < all.c.batch; p++) {
        if (job.gave_up) {
            const tropic_product rest = tropic_product_matrices(&all, p, all.c.batch - p);
            return dense(context, &rest);
        }
        const tropic_product one = tropic_product_matrices(&all, p, 1);
        for (int64_t first = 0; first < k; first += depth) {
            tropic_product slice = tropic_product_terms(&one, first, tropic_min(depth, k - first));
            if (first)
                tropic_product_resume(&slice);
            TROPIC_TRY(run_slice(&job, &slice));
        }
    }
    return TROPIC_OK;
}
