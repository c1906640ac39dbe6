/* Products without a workspace: a few rows of A, read in place, by a strip of B one vector wide.
 * Witnesses and counts ride along in registers. */
#ifndef TROPIC_CPU_KERNELS_STRIP_H
#define TROPIC_CPU_KERNELS_STRIP_H

#include "cpu/kernels/counts.h"
#include "cpu/kernels/range.h"

enum {
    STRIP_ROWS = 8,
    WITNESS_ROWS = 4,
    COUNT_ROWS = VECTOR_REGISTERS == 32 && ELEMENT_BITS > 16 ? 4 : 2,
    /* Positions within this many terms fit a lane of any width. */
    STRIP_DEPTH = 128
};

typedef struct strip {
    const tropic_product *product;
    int64_t first, depth, top, bottom, col;
    int cols;
    const element *b; /* whole vectors, b_stride apart */
    int64_t b_stride;
    const count_vector (*b_counts)[COUNT_VECTORS];
} strip;

/* Rows past the bottom repeat the last one, and their results are dropped. */
TROPIC_INLINE void find_rows(const strip *job, int64_t row, int count, const element **a)
{
    TROPIC_UNROLLED
    for (int i = 0; i < count; i++)
        a[i] = element_at(&job->product->a, tropic_min(row + i, job->bottom - 1), job->first);
}

TROPIC_INLINE void store_strip(tropic_semiring semiring, const strip *job, int64_t row,
                               vector sums[STRIP_ROWS])
{
    const tropic_product *product = job->product;
    const int64_t rows = tropic_min(STRIP_ROWS, job->bottom - row), stride = product->c.row_stride;
    if (rows < STRIP_ROWS || job->cols < LANES || product->c.col_stride != 1) {
        element spilled[STRIP_ROWS * LANES];
        TROPIC_UNROLLED
        for (int64_t i = 0; i < STRIP_ROWS; i++)
            vector_store(spilled + i * LANES, sums[i]);
        merge_block(product, job->first, row, job->col, rows, job->cols, spilled, LANES);
        return;
    }
    element *c = element_at(&product->c, row, job->col);
    if (builds_on_c(product, job->first)) {
        TROPIC_UNROLLED
        for (int i = 0; i < STRIP_ROWS; i++)
            sums[i] = vector_absorb(semiring, sums[i], vector_load(c + i * stride));
    }
    TROPIC_UNROLLED
    for (int i = 0; i < STRIP_ROWS; i++)
        vector_store(c + i * stride, sums[i]);
}

TROPIC_INLINE void value_strip(tropic_semiring semiring, bool guarded, const strip *job)
{
    if (guarded && !needs_guard(semiring))
        return;
    const int64_t step = job->product->a.col_stride;
    for (int64_t row = job->top; row < job->bottom; row += STRIP_ROWS) {
        const element *a[STRIP_ROWS];
        vector sums[STRIP_ROWS];
        find_rows(job, row, STRIP_ROWS, a);
        TROPIC_UNROLLED
        for (int i = 0; i < STRIP_ROWS; i++)
            sums[i] = vector_zero(semiring);
        for (int64_t p = 0; p < job->depth; p++) {
            const vector y = vector_prepare(semiring, vector_load(job->b + p * job->b_stride));
            TROPIC_UNROLLED
            for (int i = 0; i < STRIP_ROWS; i++) {
                const vector x = vector_prepare(semiring, vector_broadcast(a[i][p * step]));
                sums[i] = guarded ? vector_sum(semiring, sums[i], vector_product(semiring, x, y))
                                  : vector_update(semiring, i % 4 != 0, sums[i], x, y);
            }
        }
        store_strip(semiring, job, row, sums);
    }
}

static void run_value_strip(const strip *job, bool guarded)
{
    if (ELEMENT_IS_INTEGER && guarded)
        WITH_CONSTANT_SEMIRING(job->product->semiring, value_strip, true, job);
    else
        WITH_CONSTANT_SEMIRING(job->product->semiring, value_strip, false, job);
}

TROPIC_INLINE void witness_strip(tropic_semiring semiring, const strip *job)
{
    const int64_t step = job->product->a.col_stride;
    for (int64_t row = job->top; row < job->bottom; row += WITNESS_ROWS) {
        const element *a[WITNESS_ROWS];
        vector sums[WITNESS_ROWS], found[WITNESS_ROWS], position = positions(0);
        find_rows(job, row, WITNESS_ROWS, a);
        TROPIC_UNROLLED
        for (int i = 0; i < WITNESS_ROWS; i++) {
            sums[i] = vector_zero(semiring);
            found[i] = position;
        }
        for (int64_t p = 0; p < job->depth; p++) {
            const vector y = vector_load(job->b + p * job->b_stride);
            TROPIC_UNROLLED
            for (int i = 0; i < WITNESS_ROWS; i++) {
                const vector term = vector_product(semiring, vector_broadcast(a[i][p * step]), y);
                found[i] = vector_select(vector_beats(semiring, term, sums[i]), position, found[i]);
                sums[i] = vector_sum(semiring, sums[i], term);
            }
            position = (vector)((vector_bits)position + 1);
        }
        TROPIC_UNROLLED
        for (int i = 0; i < WITNESS_ROWS; i++)
            if (row + i < job->bottom)
                merge_result(job->product, job->first, row + i, job->col, job->cols, sums[i],
                             found[i]);
    }
}

static void run_witness_strip(const strip *job)
{
    WITH_CONSTANT_SEMIRING(job->product->semiring, witness_strip, job);
}

#if HAS_COUNTS

static void merge_counted(const strip *job, int64_t row, vector sums, vector found,
                          const double totals[LANES])
{
    const outcome result =
        merge_result(job->product, job->first, row, job->col, job->cols, sums, found);
    merge_counts(job->product, row, job->col, job->cols, result, totals);
}

TROPIC_INLINE void count_strip(tropic_semiring semiring, const strip *job)
{
    static const double unit = 1;
    const tropic_matrix *a_counts = &job->product->a_counts;
    const int64_t step = job->product->a.col_stride;
    const int64_t count_step = a_counts->data ? a_counts->col_stride : 0;
    for (int64_t row = job->top; row < job->bottom; row += COUNT_ROWS) {
        const element *a[COUNT_ROWS];
        const double *counts[COUNT_ROWS];
        vector sums[COUNT_ROWS], found[COUNT_ROWS];
        count_vector totals[COUNT_ROWS][COUNT_VECTORS] = {{{0}}};
        find_rows(job, row, COUNT_ROWS, a);
        TROPIC_UNROLLED
        for (int i = 0; i < COUNT_ROWS; i++) {
            const int64_t real_row = tropic_min(row + i, job->bottom - 1);
            counts[i] = a_counts->data ? count_at(a_counts, real_row, job->first) : &unit;
            sums[i] = vector_zero(semiring);
            found[i] = positions(0);
        }
        for (int64_t p = 0; p < job->depth; p++) {
            const vector y = vector_load(job->b + p * job->b_stride);
            TROPIC_UNROLLED
            for (int i = 0; i < COUNT_ROWS; i++) {
                const vector term = vector_product(semiring, vector_broadcast(a[i][p * step]), y);
                count_vector ways[COUNT_VECTORS];
                TROPIC_UNROLLED
                for (int t = 0; t < COUNT_VECTORS; t++)
                    ways[t] = counts[i][p * count_step] * job->b_counts[p][t];
                count_term(semiring, term, ways, sums[i], totals[i]);
                found[i] =
                    vector_select(vector_beats(semiring, term, sums[i]), positions(p), found[i]);
                sums[i] = vector_sum(semiring, sums[i], term);
            }
        }
        TROPIC_UNROLLED
        for (int i = 0; i < COUNT_ROWS; i++) {
            count_vector copy[COUNT_VECTORS]; /* so that `totals` can stay in registers */
            TROPIC_UNROLLED
            for (int t = 0; t < COUNT_VECTORS; t++)
                copy[t] = totals[i][t];
            if (row + i < job->bottom)
                merge_counted(job, row + i, sums[i], found[i], (const double *)copy);
        }
    }
}

OUT_OF_LINE void run_count_strip(strip job)
{
    const tropic_matrix *given = &job.product->b_counts;
    count_vector b_counts[STRIP_DEPTH][COUNT_VECTORS];
    for (int64_t p = 0; p < job.depth; p++) {
        double counts[LANES];
        for (int lane = 0; lane < LANES; lane++)
            counts[lane] = given->data && lane < job.cols
                               ? *count_at(given, job.first + p, job.col + lane)
                               : 1;
        __builtin_memcpy(b_counts[p], counts, sizeof counts);
    }
    job.b_counts = (const count_vector(*)[COUNT_VECTORS])b_counts;
    if (job.product->semiring == TROPIC_MIN_PLUS)
        count_strip(TROPIC_MIN_PLUS, &job);
    else
        count_strip(TROPIC_MAX_PLUS, &job);
}

#endif

/* B is copied only where it is ragged, or so spread out that it might not stay in cache. */
static void run_strip(strip *job, bool guarded)
{
    const tropic_product *product = job->product;
    const tropic_matrix *b = &product->b;
    _Alignas(CACHE_LINE) element copy[STRIP_DEPTH * LANES];
    job->b = element_at(b, job->first, job->col);
    job->b_stride = b->row_stride;
    if (job->cols < LANES || b->col_stride != 1 ||
        (job->depth > 16 && job->bottom - job->top > 4 * (int64_t)STRIP_ROWS)) {
        for (int64_t p = 0; p < job->depth; p++)
            vector_store(copy + p * LANES,
                         gather(job->b + p * b->row_stride, b->col_stride, job->cols));
        job->b = copy;
        job->b_stride = LANES;
    }
    if (product->c_counts.data) {
#if HAS_COUNTS
        run_count_strip(*job);
#endif
    } else if (HAS_WITNESS && product->witness.data) {
        run_witness_strip(job);
    } else {
        run_value_strip(job, guarded);
    }
    job->b = NULL;
}

/* A range scan costs more than it saves on the very smallest products. */
TROPIC_INLINE bool strips_need_guard(const tropic_product *product)
{
    const tropic_semiring semiring = product->semiring;
    if (!needs_guard(semiring))
        return false;
    if (product->a.rows * product->a.cols < 64 || product->witness.data || product->c_counts.data)
        return true;
    return choose_encoding(semiring, scan_range(semiring, product->a),
                           scan_range(semiring, product->b))
               .code != PLAIN;
}

static void multiply_matrix_by_strips(const tropic_product *product)
{
    const int64_t rows = product->c.rows, cols = product->c.cols, depth = product->a.cols;
    const bool guarded = strips_need_guard(product);
    strip job = {.product = product};
    for (job.top = 0; job.top < rows; job.top = job.bottom) {
        job.bottom = tropic_min(rows, job.top + TROPIC_STRIP_HEIGHT);
        for (job.first = 0; job.first < depth; job.first += STRIP_DEPTH) {
            job.depth = tropic_min(STRIP_DEPTH, depth - job.first);
            for (job.col = 0; job.col < cols; job.col += LANES) {
                job.cols = lanes_within(cols - job.col);
                run_strip(&job, guarded);
            }
        }
    }
}

TROPIC_INLINE void advance(tropic_matrix *view, size_t element_bytes)
{
    if (view->data)
        view->data = (char *)view->data + view->batch_stride * (int64_t)element_bytes;
}

/* Fetches a later matrix of the batch, if it is small and lies in one piece. */
TROPIC_INLINE void prefetch_matrix(const tropic_matrix *view)
{
    const int64_t size = view->rows * view->cols;
    if (size > 64 * (int64_t)LINE_ELEMENTS || view->batch_stride == 0 ||
        (view->rows - 1) * view->row_stride + (view->cols - 1) * view->col_stride != size - 1)
        return;
    const element *later = (const element *)view->data + TROPIC_MATRICES_AHEAD * view->batch_stride;
    for (int64_t at = 0; at < size; at += LINE_ELEMENTS)
        prefetch_far(later + at);
}

static void multiply_strips(const tropic_product *product)
{
    multiply_matrix_by_strips(product);
    if (product->c.batch == 1)
        return;
    tropic_product next = *product;
    for (int64_t index = 1; index < product->c.batch; index++) {
        advance(&next.a, sizeof(element));
        advance(&next.b, sizeof(element));
        advance(&next.c, sizeof(element));
        advance(&next.witness, sizeof(int32_t));
        advance(&next.a_counts, sizeof(double));
        advance(&next.b_counts, sizeof(double));
        advance(&next.c_counts, sizeof(double));
        if (index + TROPIC_MATRICES_AHEAD < product->c.batch) {
            prefetch_matrix(&next.a);
            prefetch_matrix(&next.b);
            prefetch_matrix(&next.c);
        }
        multiply_matrix_by_strips(&next);
    }
}

#endif
