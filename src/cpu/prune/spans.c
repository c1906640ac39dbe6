#include "cpu/prune/spans.h"

#include "core/arithmetic.h"
#include "core/product.h"
#include "cpu/elementwise/loops.h"
#include "cpu/sparse/kernels.h"
#include "cpu/team.h"
#include "cpu/tuning.h"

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

/* A task takes one part of one strip: first of its rows of B, and then of its rows of C. */
typedef struct span_job {
    const tropic_product *product;
    const tropic_sparse_kernels *kernels;
    double most_terms;
    int64_t strips, first_strip, parts;
    char *workspace;
    atomic_bool *unfinished;
} span_job;

static tropic_product strip_of(const span_job *job, int64_t task)
{
    const tropic_matrix *c = &job->product->c;
    const int64_t strip = job->first_strip + task / job->parts, span = job->kernels->panel_cols;
    const int64_t left = tropic_part_start(c->cols, span, job->strips, strip);
    const int64_t right = tropic_part_start(c->cols, span, job->strips, strip + 1);
    return tropic_product_block(job->product, 0, left, c->rows, right - left);
}

static char *bests_of(const span_job *job, int64_t task)
{
    return job->workspace + (size_t)(task / job->parts) *
                                tropic_spans_bytes(job->product->c.type, job->product->a.cols);
}

static void find_bests(const void *argument, int64_t task, int thread)
{
    (void)thread;
    const span_job *job = argument;
    const tropic_product strip = strip_of(job, task);
    const int64_t part = task % job->parts, depth = strip.b.rows;
    if (!*job->unfinished)
        job->kernels->span_bests(&strip, tropic_part_start(depth, 1, job->parts, part),
                                 tropic_part_start(depth, 1, job->parts, part + 1),
                                 bests_of(job, task));
}

static void form_rows(const void *argument, int64_t task, int thread)
{
    (void)thread;
    const span_job *job = argument;
    const tropic_product strip = strip_of(job, task);
    const int64_t top = tropic_part_start(strip.c.rows, 1, job->parts, task % job->parts);
    const int64_t rows =
        tropic_part_start(strip.c.rows, 1, job->parts, task % job->parts + 1) - top;
    const tropic_product part = tropic_product_block(&strip, top, 0, rows, strip.c.cols);
    int64_t formed;
    const int64_t done = *job->unfinished ? 0
                                          : job->kernels->by_spans(&part, job->most_terms,
                                                                   bests_of(job, task), &formed);
    if (done == rows)
        return;
    *job->unfinished = true;
    const tropic_product rest = tropic_product_block(&part, done, 0, rows - done, part.c.cols);
    tropic_loops_of(part.c.type)->absorb(&rest, NULL);
}

/* The fewest that share evenly, since a thread that keeps to one strip keeps it in its cache. */
static int64_t parts_for(int64_t strips, int threads)
{
    int64_t parts = 1;
    while (parts * strips % threads && parts * strips < TROPIC_TASKS_PER_THREAD * (int64_t)threads)
        parts++;
    return parts;
}

tropic_block_outcome tropic_prune_spans(const tropic_product *product, double most_terms,
                                        int threads, char *workspace)
{
    const tropic_sparse_kernels *kernels = tropic_sparse_kernels_of(product->c.type);
    atomic_bool unfinished = false;
    span_job job = {.product = product,
                    .kernels = kernels,
                    .most_terms = most_terms,
                    .strips = tropic_ceil_div(product->c.cols,
                                              TROPIC_MOST_SPANS * (int64_t)kernels->panel_cols),
                    .workspace = workspace,
                    .unfinished = &unfinished};
    for (; job.first_strip < job.strips; job.first_strip += threads) {
        const int64_t strips = tropic_min(job.strips - job.first_strip, threads);
        job.parts = tropic_min(parts_for(strips, threads), product->c.rows);
        tropic_team_run(threads, strips * job.parts, find_bests, &job);
        tropic_team_run(threads, strips * job.parts, form_rows, &job);
    }
    return unfinished ? TROPIC_BLOCK_UNFINISHED : TROPIC_BLOCK_DONE;
}
