/* Shares products among threads. Each task is a whole product of its own, on a part of the batch,
 * a block of C or a run of terms, so threads share nothing and never wait for each other. */
#include "core/arithmetic.h"
#include "core/error.h"
#include "core/product.h"
#include "core/view.h"
#include "cpu/elementwise/loops.h"
#include "cpu/entries.h"
#include "cpu/isa.h"
#include "cpu/product/serial.h"
#include "cpu/prune/prune.h"
#include "cpu/team.h"
#include "cpu/tuning.h"
#include "cpu/workspace.h"

enum { CACHE_LINE = 64 };

typedef struct plan {
    tropic_product product; /* as the kernel wants it */
    tropic_kernel_choice choice;
    int threads;
    int64_t batch_parts, row_parts, col_parts, depth_parts;
    int64_t row_grain, col_grain;
    size_t kernel_bytes, thread_bytes; /* each thread's workspace; the kernel's comes first */
    char *workspace;
} plan;

/* ---- Planning ---- */

static int64_t greatest_common_divisor(int64_t x, int64_t y)
{
    while (y) {
        const int64_t rest = x % y;
        x = y;
        y = rest;
    }
    return x;
}

/* Of the grids of at most `parts` blocks, takes the one whose largest block is done soonest. */
static void choose_grid(plan *job, int64_t parts)
{
    const int64_t rows = tropic_ceil_div(job->product.c.rows, job->row_grain);
    const int64_t cols = tropic_ceil_div(job->product.c.cols, job->col_grain);
    double least = 0;
    for (int64_t down = tropic_min(parts, rows); down >= 1; down--) {
        const int64_t across = tropic_min(parts / down, cols);
        const double m = (double)(tropic_ceil_div(rows, down) * job->row_grain);
        const double n = (double)(tropic_ceil_div(cols, across) * job->col_grain);
        const double cost = m * n + TROPIC_READ_COST * (m + n);
        if (least == 0 || cost < least) {
            least = cost;
            job->row_parts = down;
            job->col_parts = across;
        }
    }
}

/* Splitting the terms reads each operand only once, but ends with a merge on one thread. */
static bool better_split_by_terms(const plan *job, int64_t parts)
{
    const tropic_product *product = &job->product;
    const int64_t area = product->c.rows * product->c.cols;
    return product->c.batch == 1 && area <= TROPIC_SMALL_C &&
           product->a.cols >= TROPIC_SPLIT_DEPTH * parts * parts &&
           product->a.cols >= 8 * tropic_max(product->c.rows, product->c.cols);
}

/* A thread's copy of C, its witnesses and its counts each take this much. */
static size_t copy_bytes(const tropic_matrix *c)
{
    return (size_t)tropic_round_up(c->rows * c->cols * (int64_t)sizeof(double), CACHE_LINE);
}

static void split(plan *job)
{
    const tropic_kernels *kernels = tropic_kernels_of(job->choice.isa, job->product.c.type);
    const int64_t batch = job->product.c.batch,
                  plenty = (int64_t)job->threads * TROPIC_TASKS_PER_THREAD;
    const bool packs = job->choice.kind == TROPIC_PACKED;
    job->row_grain = packs ? kernels->tile_rows : 8;
    job->col_grain = tropic_max(packs ? kernels->tile_cols : kernels->lanes, 16);
    job->batch_parts = tropic_min(batch, plenty);
    if (batch >= plenty)
        return;
    const int64_t parts = job->threads / greatest_common_divisor(job->threads, batch);
    if (better_split_by_terms(job, parts)) {
        job->depth_parts = parts;
        job->thread_bytes += 3 * copy_bytes(&job->product.c);
    } else {
        /* Where blocks stay large, more of them even out cores of unequal speed. */
        const int64_t large_blocks = job->product.c.rows * job->product.c.cols / TROPIC_LARGE_BLOCK;
        choose_grid(job, large_blocks >= parts * TROPIC_TASKS_PER_THREAD
                             ? parts * TROPIC_TASKS_PER_THREAD
                             : parts);
    }
}

/* `context` is NULL for a plan on one thread. */
static void make_plan(const tropic_context *context, const tropic_product *product, plan *job)
{
    job->choice = tropic_choose_kernel(product);
    job->product = job->choice.transposed ? tropic_product_transposed(product) : *product;
    const double cycles = tropic_choice_cycles(&job->choice, product) * (double)product->c.batch;
    job->threads = context ? tropic_team_size(context, cycles) : 1;
    job->batch_parts = job->row_parts = job->col_parts = job->depth_parts = 1;
    job->kernel_bytes = (size_t)tropic_round_up(
        (int64_t)tropic_choice_bytes(&job->choice, &job->product), CACHE_LINE);
    job->thread_bytes = job->kernel_bytes;
    if (job->threads > 1)
        split(job);
}

/* ---- One product on a team ---- */

static char *workspace_of(char *all, size_t thread_bytes, int64_t thread)
{
    return all ? all + (size_t)thread * thread_bytes : NULL;
}

static void run_block(const void *argument, int64_t task, int thread)
{
    const plan *job = argument;
    const tropic_matrix *c = &job->product.c;
    const int64_t j = task % job->col_parts, i = task / job->col_parts % job->row_parts;
    const int64_t p = task / job->col_parts / job->row_parts;
    const int64_t first = tropic_part_start(c->batch, 1, job->batch_parts, p);
    const int64_t end = tropic_part_start(c->batch, 1, job->batch_parts, p + 1);
    const int64_t top = tropic_part_start(c->rows, job->row_grain, job->row_parts, i);
    const int64_t bottom = tropic_part_start(c->rows, job->row_grain, job->row_parts, i + 1);
    const int64_t left = tropic_part_start(c->cols, job->col_grain, job->col_parts, j);
    const int64_t right = tropic_part_start(c->cols, job->col_grain, job->col_parts, j + 1);
    const tropic_product some = tropic_product_matrices(&job->product, first, end - first);
    const tropic_product block = tropic_product_block(&some, top, left, bottom - top, right - left);
    tropic_choice_run(&job->choice, &block,
                      workspace_of(job->workspace, job->thread_bytes, thread));
}

/* The product over one run of terms. All but the first go to copies in the workspace. */
static tropic_product terms_of(const plan *job, int64_t part)
{
    const int64_t depth = job->product.a.cols;
    const int64_t first = tropic_part_start(depth, TROPIC_CHUNK, job->depth_parts, part);
    const int64_t end = tropic_part_start(depth, TROPIC_CHUNK, job->depth_parts, part + 1);
    tropic_product piece = tropic_product_terms(&job->product, first, end - first);
    if (part == 0)
        return piece;
    piece.accumulate = piece.merge_witness = false;
    char *space = workspace_of(job->workspace, job->thread_bytes, part) + job->kernel_bytes;
    tropic_matrix *const outputs[] = {&piece.c, &piece.witness, &piece.c_counts};
    for (size_t i = 0; i < 3; i++)
        if (outputs[i]->data)
            *outputs[i] = tropic_view(space + i * copy_bytes(&piece.c), outputs[i]->type,
                                      TROPIC_HOST, piece.c.rows, piece.c.cols);
    return piece;
}

static void run_terms(const void *argument, int64_t task, int thread)
{
    const plan *job = argument;
    const tropic_product piece = terms_of(job, task);
    tropic_choice_run(&job->choice, &piece,
                      workspace_of(job->workspace, job->thread_bytes, thread));
}

static void run_plan(plan *job, char *workspace)
{
    job->workspace = workspace;
    if (job->threads == 1) {
        tropic_choice_run(&job->choice, &job->product, workspace);
    } else if (job->depth_parts == 1) {
        tropic_team_run(job->threads, job->batch_parts * job->row_parts * job->col_parts, run_block,
                        job);
    } else {
        tropic_team_run(job->threads, job->depth_parts, run_terms, job);
        tropic_product whole = job->product;
        tropic_product_resume(&whole);
        for (int64_t part = 1; part < job->depth_parts; part++) {
            const tropic_product piece = terms_of(job, part);
            tropic_loops_of(whole.c.type)->absorb(&whole, &piece);
        }
    }
}

static tropic_status multiply_dense(tropic_context *context, const tropic_product *product)
{
    plan job;
    char *workspace;
    make_plan(context, product, &job);
    TROPIC_TRY(
        tropic_workspace_reserve(context, (size_t)job.threads * job.thread_bytes, &workspace));
    run_plan(&job, workspace);
    return TROPIC_OK;
}

/* Enough for any dense part of a product with no counts, and for `pruning` bytes. */
static size_t bytes_for_parts(const tropic_context *context, const tropic_product *product,
                              size_t pruning)
{
    const size_t dense = (size_t)tropic_context_threads(context) *
                         tropic_cpu_workspace_bytes(product->c.type, product->c.rows,
                                                    product->c.cols, product->a.cols);
    return dense > pruning ? dense : pruning;
}

/* A product for whose pruning there is no memory runs dense. */
static tropic_status multiply_one(tropic_context *context, const tropic_product *product)
{
    const size_t pruning = tropic_prune_bytes_for_data(product, tropic_context_threads(context));
    char *workspace =
        pruning ? tropic_workspace_try(context, bytes_for_parts(context, product, pruning)) : NULL;
    return workspace ? tropic_prune_multiply(context, product, workspace, multiply_dense)
                     : multiply_dense(context, product);
}

/* ---- A list: each large product on the whole team, and the rest one to a thread ---- */

typedef struct product_list {
    const tropic_product *products;
    int threads; /* the context's */
    int64_t count, parts;
    double large; /* in cycles */
    size_t thread_bytes;
    char *workspace;
} product_list;

static double cycles_of(const tropic_product *product)
{
    const tropic_kernel_choice choice = {.isa = tropic_isa_index()};
    return tropic_choice_cycles(&choice, product) * (double)product->c.batch;
}

static bool is_large(const product_list *list, const tropic_product *product)
{
    return cycles_of(product) > list->large || tropic_prune_bytes(product, list->threads);
}

static void run_small_products(const void *argument, int64_t part, int thread)
{
    const product_list *list = argument;
    const int64_t end = tropic_part_start(list->count, 1, list->parts, part + 1);
    for (int64_t i = tropic_part_start(list->count, 1, list->parts, part); i < end; i++) {
        if (is_large(list, &list->products[i]))
            continue;
        plan job;
        make_plan(NULL, &list->products[i], &job);
        run_plan(&job, workspace_of(list->workspace, list->thread_bytes, thread));
    }
}

static tropic_status multiply_list(tropic_context *context, product_list list)
{
    double total = 0;
    list.threads = tropic_context_threads(context);
    for (int64_t i = 0; i < list.count; i++)
        total += cycles_of(&list.products[i]);
    const int threads = tropic_team_size(context, total);
    list.large = threads > 1 ? total / threads / TROPIC_TASKS_PER_THREAD : total;
    if (list.large < 16 * TROPIC_CYCLES_PER_THREAD)
        list.large = 16 * TROPIC_CYCLES_PER_THREAD;
    plan job;
    for (int64_t i = 0; i < list.count; i++) {
        make_plan(is_large(&list, &list.products[i]) ? context : NULL, &list.products[i], &job);
        if (job.thread_bytes > list.thread_bytes)
            list.thread_bytes = job.thread_bytes;
    }
    const size_t bytes = (size_t)threads * list.thread_bytes;
    TROPIC_TRY(tropic_workspace_reserve(context, bytes, &list.workspace));
    list.parts = tropic_min(list.count, (int64_t)threads * 64);
    tropic_team_run(threads, list.parts, run_small_products, &list);
    for (int64_t i = 0; i < list.count; i++)
        if (is_large(&list, &list.products[i]))
            TROPIC_TRY(multiply_one(context, &list.products[i]));
    return TROPIC_OK;
}

/* All the workspace is taken first, so that a failure leaves every output untouched. */
tropic_status tropic_cpu_multiply(tropic_context *context, int64_t count,
                                  const tropic_product *products)
{
    if (count > 1)
        return multiply_list(context, (product_list){.products = products, .count = count});
    return multiply_one(context, products);
}

size_t tropic_cpu_workspace_bytes(tropic_type type, int64_t m, int64_t n, int64_t k)
{
    /* A square that is large enough to be packed bounds every kernel, either way round. */
    const int64_t packed = 128, side = tropic_max(tropic_max(m, n), packed);
    const int64_t depth = tropic_max(k, packed);
    tropic_product square = {.a = tropic_view(NULL, type, TROPIC_HOST, side, depth),
                             .b = tropic_view(NULL, type, TROPIC_HOST, depth, side),
                             .c = tropic_view(NULL, type, TROPIC_HOST, side, side)};
    size_t bytes = 0;
    for (int witnessed = 0; witnessed < 2; witnessed++) {
        plan job;
        square.witness.data = witnessed ? &square : NULL;
        make_plan(NULL, &square, &job);
        bytes = job.kernel_bytes > bytes ? job.kernel_bytes : bytes;
    }
    return bytes + 3 * (size_t)TROPIC_SMALL_C * sizeof(double);
}

tropic_status tropic_cpu_reserve(tropic_context *context, tropic_type type, int64_t m, int64_t n,
                                 int64_t k)
{
    const tropic_product product = {.a = tropic_view(NULL, type, TROPIC_HOST, m, k),
                                    .b = tropic_view(NULL, type, TROPIC_HOST, k, n),
                                    .c = tropic_view(NULL, type, TROPIC_HOST, m, n)};
    const size_t pruning =
        m && n ? tropic_prune_bytes(&product, tropic_context_threads(context)) : 0;
    char *workspace;
    return tropic_workspace_reserve(context, bytes_for_parts(context, &product, pruning),
                                    &workspace);
}
