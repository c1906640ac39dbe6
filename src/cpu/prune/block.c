#include "cpu/prune/block.h"

#include "core/arithmetic.h"
#include "core/product.h"
#include "core/view.h"
#include "cpu/elementwise/loops.h"
#include "cpu/isa.h"
#include "cpu/kernels/kernels.h"
#include "cpu/sparse/kernels.h"
#include "cpu/sparse/panels.h"
#include "cpu/team.h"
#include "cpu/tuning.h"
#include "cpu/workspace.h"

#include <stdatomic.h>
#include <string.h>

/* Every task takes one band of lines. */
enum { BAND = TROPIC_FLAG_BITS };

/* The rows of A, or the columns of B, and what they keep. A band's entries are consecutive. */
typedef struct side {
    tropic_matrix lines;
    int64_t rank, room;
    char *thresholds, *values;
    int32_t *begins, *ends, *indices;
} side;

typedef struct tallies {
    _Atomic int64_t kept[2], doubts;
    atomic_bool unbounded;
} tallies;

typedef struct pruning {
    tropic_product product;
    const tropic_sparse_kernels *kernels;
    size_t size; /* of an element */
    side sides[2];
    uint32_t *flags; /* of the doubts, by rows */
    int64_t words;   /* in each row of flags */
    int64_t pitch;   /* of a thread's copies of lines: a band, and one more */
    size_t thread_bytes;
    char *thread_space;
    tallies *totals;
} pruning;

static int64_t bands_of(const side *x)
{
    return tropic_ceil_div(x->lines.rows, BAND);
}

/* With NULL, this only counts the bytes. */
static size_t lay_out(pruning *job, const tropic_product *block, const tropic_prune_plan *plan,
                      int threads, char *space)
{
    const int64_t depth = block->a.cols;
    *job = (pruning){.product = *block,
                     .kernels = tropic_sparse_kernels_of(block->c.type),
                     .size = tropic_type_size(block->c.type),
                     .words = tropic_ceil_div(block->c.cols, TROPIC_FLAG_BITS),
                     .pitch = tropic_round_up(depth, 64) + 32};
    size_t used = 0;
    for (int i = 0; i < 2; i++) {
        side *x = &job->sides[i];
        *x = (side){.lines = i ? tropic_view_transposed(block->b) : block->a,
                    .rank = plan->rank[i],
                    .room = plan->room[i]};
        const int64_t lines = bands_of(x) * BAND;
        x->thresholds = tropic_carve(space, &used, lines, job->size);
        x->begins = tropic_carve(space, &used, lines, sizeof *x->begins);
        x->ends = tropic_carve(space, &used, lines, sizeof *x->ends);
        x->indices = tropic_carve(space, &used, lines * x->room, sizeof *x->indices);
        x->values = tropic_carve(space, &used, lines * x->room, job->size);
    }
    job->flags = tropic_carve(space, &used, block->c.rows * job->words, sizeof *job->flags);
    job->thread_bytes = (size_t)tropic_max((BAND + 1) * job->pitch * (int64_t)job->size,
                                           (int64_t)tropic_panel_bytes(block->c.type, depth));
    job->thread_space = tropic_carve(space, &used, threads, job->thread_bytes);
    return used;
}

size_t tropic_block_bytes(const tropic_product *block, const tropic_prune_plan *plan, int threads)
{
    pruning unused;
    return lay_out(&unused, block, plan, threads, NULL);
}

static char *copy_space(const pruning *job, int thread, int64_t line)
{
    return job->thread_space + (size_t)thread * job->thread_bytes +
           (size_t)(line * job->pitch) * job->size;
}

/* The lines themselves if each is contiguous, or else a copy in `space`. */
static tropic_matrix contiguous(const pruning *job, tropic_matrix lines, char *space)
{
    if (lines.col_stride == 1)
        return lines;
    tropic_matrix copy = tropic_view(space, lines.type, TROPIC_HOST, lines.rows, lines.cols);
    copy.row_stride = job->pitch;
    tropic_loops_of(lines.type)->copy(&lines, &copy);
    return copy;
}

static tropic_matrix band_of(const side *x, int64_t band)
{
    return tropic_view_rows(x->lines, band * BAND, tropic_min(BAND, x->lines.rows - band * BAND));
}

/* ---- Selection ---- */

static void select_band(const void *argument, int64_t task, int thread)
{
    const pruning *job = argument;
    const tropic_semiring semiring = job->product.semiring;
    const int which = task >= bands_of(&job->sides[0]);
    const side *x = &job->sides[which];
    const int64_t band = task - (which ? bands_of(&job->sides[0]) : 0);
    const tropic_matrix lines = contiguous(job, band_of(x, band), copy_space(job, thread, 0));
    const int64_t groups = tropic_prune_groups(lines.type, lines.cols);
    const int64_t start = band * BAND * x->room;
    char *bests = copy_space(job, thread, BAND);
    int64_t next = start;
    memset(x->thresholds + (size_t)band * BAND * job->size, 0, BAND * job->size);
    for (int64_t i = 0, at = band * BAND; i < lines.rows; i++, at++) {
        const void *line = tropic_view_at(&lines, i, 0);
        char *threshold = x->thresholds + (size_t)at * job->size;
        if (!job->kernels->group_bests(semiring, line, lines.cols, groups, bests)) {
            job->totals->unbounded = true;
            return;
        }
        /* Rank 0 keeps nothing, so some rank fits. */
        int64_t count = -1;
        for (int64_t rank = x->rank; count < 0; rank /= 2) {
            job->kernels->select(semiring, bests, groups, rank, threshold);
            count = rank ? job->kernels->keep(semiring, line, lines.cols, threshold,
                                              start + (i + 1) * x->room - next, x->indices + next,
                                              x->values + (size_t)next * job->size)
                         : 0;
        }
        x->begins[at] = (int32_t)next;
        next += count;
        x->ends[at] = (int32_t)next;
    }
    job->totals->kept[which] += next - start;
}

/* ---- The terms with a kept factor ---- */

static void form_terms(pruning *job, int threads)
{
    const int64_t kept[] = {job->totals->kept[0], job->totals->kept[1]};
    for (int i = 0; i < 2; i++) {
        /* One of the two must run, to give C its first values. */
        if (kept[i] == 0 && (i == 1 || kept[1] > 0))
            continue;
        const side *x = &job->sides[i];
        const tropic_csr csr = {.begins = x->begins,
                                .ends = x->ends,
                                .indices = x->indices,
                                .values = x->values,
                                .count = kept[i]};
        const tropic_product half = i ? tropic_product_transposed(&job->product) : job->product;
        tropic_panels_run(threads, &half, &csr, job->thread_space);
        tropic_product_resume(&job->product);
    }
}

/* ---- Doubts ---- */

static void check_band(const void *argument, int64_t band, int thread)
{
    (void)thread;
    const pruning *job = argument;
    const tropic_product *product = &job->product;
    int64_t doubts = 0;
    /* A term that was left out may tie the bound with a smaller k. */
    for (int64_t i = band * BAND; i < tropic_min(product->c.rows, (band + 1) * BAND); i++)
        doubts += job->kernels->find_doubts(product->semiring, product->witness.data != NULL,
                                            &product->c, i, job->sides[0].thresholds,
                                            job->sides[1].thresholds, job->flags + i * job->words);
    job->totals->doubts += doubts;
}

static void repair_band(const void *argument, int64_t band, int thread)
{
    const pruning *job = argument;
    const int64_t rows = job->product.c.rows;
    const uint32_t *flags = job->flags + band;
    uint32_t wanted = 0;
    for (int64_t i = 0; i < rows; i++)
        wanted |= flags[i * job->words];
    /* Strided columns cost a cache line for each element, so a few cost as much as all. */
    const tropic_matrix all = band_of(&job->sides[1], band);
    tropic_matrix columns[BAND];
    if (__builtin_popcount(wanted) > 2) {
        const tropic_matrix copy = contiguous(job, all, copy_space(job, thread, 0));
        for (int64_t j = 0; j < all.rows; j++)
            columns[j] = tropic_view_rows(copy, j, 1);
    } else {
        for (int64_t j = 0; j < all.rows; j++)
            if (wanted >> j & 1)
                columns[j] =
                    contiguous(job, tropic_view_rows(all, j, 1), copy_space(job, thread, j));
    }
    const tropic_kernels *dense = tropic_kernels_of(tropic_isa_index(), all.type);
    for (int64_t i = 0; i < rows && wanted; i++) {
        uint32_t left = flags[i * job->words];
        if (!left)
            continue;
        const tropic_matrix row =
            contiguous(job, tropic_view_rows(job->product.a, i, 1), copy_space(job, thread, BAND));
        for (; left; left &= left - 1) {
            const int j = __builtin_ctz(left);
            tropic_product dot = tropic_product_block(&job->product, i, band * BAND + j, 1, 1);
            dot.a = row;
            dot.b = tropic_view_transposed(columns[j]);
            dense->dots(&dot);
        }
    }
}

tropic_block_outcome tropic_prune_block(const tropic_product *block, const tropic_prune_plan *plan,
                                        bool forced, int threads, char *workspace)
{
    pruning job;
    tallies totals = {0};
    lay_out(&job, block, plan, threads, workspace);
    job.totals = &totals;
    tropic_team_run(threads, bands_of(&job.sides[0]) + bands_of(&job.sides[1]), select_band, &job);
    if (totals.unbounded)
        return TROPIC_BLOCK_UNTOUCHED;
    form_terms(&job, threads);
    tropic_team_run(threads, bands_of(&job.sides[0]), check_band, &job);
    if (!forced && totals.doubts * TROPIC_PRUNE_REPAIR_COST > block->c.rows * block->c.cols)
        return TROPIC_BLOCK_UNFINISHED;
    if (totals.doubts)
        tropic_team_run(threads, bands_of(&job.sides[1]), repair_band, &job);
    return TROPIC_BLOCK_DONE;
}
