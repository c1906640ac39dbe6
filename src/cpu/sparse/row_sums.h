/* Sparse rows by a dense matrix. Each row of C sums scaled rows of B, a panel of columns at a time,
 * in registers. The sums reach C in tiles, so that a C stored by columns gets whole cache lines. */
#ifndef TROPIC_CPU_SPARSE_ROW_SUMS_H
#define TROPIC_CPU_SPARSE_ROW_SUMS_H

#include "core/product.h"
#include "cpu/kernels/range.h"
#include "cpu/simd/transpose.h"
#include "cpu/sparse/csr.h"

enum {
    PANEL_VECTORS = VECTOR_BYTES < 64 ? 4 : 2,
    PANEL_COLS = PANEL_VECTORS * LANES,
    SUM_ROWS = LANES < 32 ? 32 : LANES
};

typedef struct sum_tile {
    _Alignas(CACHE_LINE) element sums[SUM_ROWS * PANEL_COLS];
    element found[SUM_ROWS * PANEL_COLS]; /* positions */
} sum_tile;

/* The block of C that one tile holds. */
typedef struct sum_job {
    const tropic_product *product;
    const tropic_csr *a;
    int64_t top; /* the line of C's first row */
    int64_t row, col, rows, cols;
} sum_job;

/* Runs along the rows of C are too short for the processor to see the next ones coming. It drops
 * prefetches that come in a burst, so each row of sums asks for its share. */
typedef struct prefetcher {
    const char *runs[2]; /* of C, and of the witness or NULL */
    int64_t pitches[2], bytes[2];
    int64_t count;
} prefetcher;

static prefetcher prefetcher_for(const sum_job *block)
{
    const tropic_matrix *c = &block->product->c, *witness = &block->product->witness;
    const int64_t sizes[] = {sizeof(element), sizeof(int32_t)};
    return (prefetcher){
        {(const char *)element_at(c, block->row, block->col),
         witness->data ? (const char *)witness_at(witness, block->row, block->col) : NULL},
        {c->row_stride * sizes[0], witness->row_stride * sizes[1]},
        {block->cols * sizes[0], block->cols * sizes[1]},
        block->rows};
}

TROPIC_INLINE void prefetch_share(const prefetcher *ahead, bool witnessed, int64_t row)
{
    for (; row < ahead->count; row += SUM_ROWS)
        for (int plane = 0; plane <= witnessed; plane++) {
            const char *run = ahead->runs[plane] + row * ahead->pitches[plane];
            for (int64_t at = 0; at < ahead->bytes[plane]; at += CACHE_LINE)
                __builtin_prefetch(run + at, 0, 2);
            __builtin_prefetch(run + ahead->bytes[plane] - 1, 0, 2);
        }
}

/* The low half of an index, which spares the loop a case for each width. */
typedef int32_t __attribute__((may_alias)) low_index;

TROPIC_INLINE void sum_rows(tropic_semiring semiring, bool guarded, bool witnessed,
                            const sum_job *job, const prefetcher *ahead, sum_tile *tile)
{
    if (!guarded && !(ELEMENT_IS_INTEGER && semiring_adds(semiring)))
        return;
    const tropic_csr a = *job->a;
    const element *values = a.values, *b = element_at(&job->product->b, 0, job->col);
    const int64_t pitch = job->product->b.row_stride, step = a.wide ? 2 : 1;
    const int64_t low_half = a.wide && __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__;
    /* In a ragged panel the last vectors overlap. */
    int64_t starts[PANEL_VECTORS];
    TROPIC_UNROLLED
    for (int v = 0; v < PANEL_VECTORS; v++)
        starts[v] = tropic_min((int64_t)v * LANES, tropic_max(job->cols - LANES, 0));
    for (int64_t i = 0; i < job->rows; i++) {
        prefetch_share(ahead, witnessed, i);
        vector sums[PANEL_VECTORS], found[PANEL_VECTORS];
        TROPIC_UNROLLED
        for (int v = 0; v < PANEL_VECTORS; v++) {
            sums[v] = vector_zero(semiring);
            found[v] = positions(0);
        }
        const int64_t line = job->top + job->row + i, end = tropic_index_at(a.ends, a.wide, line);
        for (int64_t e = tropic_index_at(a.begins, a.wide, line); e < end; e++) {
            const int64_t p = ((const low_index *)a.indices)[e * step + low_half];
            const vector y = vector_broadcast(values[e]);
            const element *from = b + p * pitch;
            TROPIC_UNROLLED
            for (int v = 0; v < PANEL_VECTORS; v++) {
                const vector x = vector_load(from + starts[v]);
                const vector term = guarded ? vector_product(semiring, x, y) : vector_add(x, y);
                if (witnessed)
                    found[v] = vector_select(vector_beats(semiring, term, sums[v]), positions(p),
                                             found[v]);
                sums[v] = vector_sum(semiring, sums[v], term);
            }
        }
        TROPIC_UNROLLED
        for (int v = 0; v < PANEL_VECTORS; v++) {
            vector_store(tile->sums + i * PANEL_COLS + starts[v], sums[v]);
            if (witnessed)
                vector_store(tile->found + i * PANEL_COLS + starts[v], found[v]);
        }
    }
}

OUT_OF_LINE void fill_tile(const sum_job *job, const sum_job *block, bool guarded, sum_tile *tile)
{
    const prefetcher ahead = prefetcher_for(block);
    const bool witnessed = !ELEMENT_IS_LOGICAL && job->product->witness.data;
    if (guarded && witnessed)
        WITH_CONSTANT_SEMIRING(job->product->semiring, sum_rows, true, true, job, &ahead, tile);
    else if (guarded)
        WITH_CONSTANT_SEMIRING(job->product->semiring, sum_rows, true, false, job, &ahead, tile);
    else if (witnessed)
        WITH_CONSTANT_SEMIRING(job->product->semiring, sum_rows, false, true, job, &ahead, tile);
    else
        WITH_CONSTANT_SEMIRING(job->product->semiring, sum_rows, false, false, job, &ahead, tile);
}

/* As merge_witnesses for a whole contiguous vector, with no branch on the data. */
TROPIC_INLINE void blend_witnesses(const tropic_product *product, int32_t *to, mask wins, mask ties,
                                   vector found)
{
    typedef int32_t lanes __attribute__((vector_size(LANES * sizeof(int32_t))));
    typedef uint32_t lane_bits __attribute__((vector_size(LANES * sizeof(int32_t))));
    const vector_signed verdicts = (vector_signed)vector_select(
        wins, positions(-1), vector_select(ties, positions(1), positions(0)));
    const lanes verdict = __builtin_convertvector(verdicts, lanes);
    const lanes ours =
        __builtin_convertvector((vector_signed)found, lanes) + product->witness_offset;
    lanes theirs = -1 - (lanes){0};
    if (product->merge_witness)
        memcpy(&theirs, to, sizeof theirs);
    const lanes taken = (verdict | (-verdict & (lanes)((lane_bits)ours - (lane_bits)theirs))) >> 31;
    theirs = (ours & taken) | (theirs & ~taken);
    memcpy(to, &theirs, sizeof theirs);
}

/* `order` is a semiring with the product's sum. */
TROPIC_INLINE void merge_rows(tropic_semiring order, const sum_job *job, const sum_tile *tile,
                              int64_t pitch)
{
    const tropic_product *product = job->product;
    const bool witnessed = !ELEMENT_IS_LOGICAL && product->witness.data;
    const bool contiguous =
        product->c.col_stride == 1 && (!witnessed || product->witness.col_stride == 1);
    const int64_t whole = contiguous ? job->cols / LANES * LANES : 0;
    const vector zero = vector_zero(product->semiring);
    const bool accumulate = product->accumulate;
    for (int64_t i = 0; i < job->rows; i++) {
        const element *sums = tile->sums + i * pitch;
        element *c = element_at(&product->c, job->row + i, job->col);
        for (int64_t j = 0; j < whole && !witnessed; j += LANES) {
            const vector best = vector_load(sums + j);
            vector_store(c + j, accumulate ? vector_absorb(order, best, vector_load(c + j)) : best);
        }
        for (int64_t j = 0; j < whole && witnessed; j += LANES) {
            const vector best = vector_load(sums + j);
            const vector old = accumulate ? vector_absorb(order, zero, vector_load(c + j)) : zero;
            vector_store(c + j, vector_sum(order, old, best));
            blend_witnesses(product, witness_at(&product->witness, job->row + i, job->col + j),
                            vector_beats(order, best, old),
                            vector_equal(best, old) & ~vector_equal(best, zero),
                            vector_load(tile->found + i * pitch + j));
        }
        for (int64_t j = whole; j < job->cols; j += LANES) {
            const int count = lanes_within(job->cols - j);
            merge_result(product, 0, job->row + i, job->col + j, count, gather(sums + j, 1, count),
                         witnessed ? gather(tile->found + i * pitch + j, 1, count) : zero);
        }
    }
}

OUT_OF_LINE void merge_tile(const sum_job *job, const sum_tile *tile, int64_t pitch)
{
    if (!ELEMENT_IS_LOGICAL && semiring_minimises(job->product->semiring))
        merge_rows(TROPIC_MIN_PLUS, job, tile, pitch);
    else
        merge_rows(ELEMENT_IS_LOGICAL ? TROPIC_OR_AND : TROPIC_MAX_PLUS, job, tile, pitch);
}

OUT_OF_LINE void transpose_sums(const element *from, element *to)
{
    for (int64_t i = 0; i < SUM_ROWS; i += NARROW_LANES)
        for (int64_t j = 0; j < PANEL_COLS; j += NARROW_LANES)
            transpose_square(from + i * PANEL_COLS + j, PANEL_COLS, to + j * SUM_ROWS + i,
                             SUM_ROWS);
}

/* Whether integers can add with no guard. */
static bool sums_fit(const tropic_product *product, const tropic_csr *a)
{
    if (!ELEMENT_IS_INTEGER || !semiring_adds(product->semiring) || !a->has_bounds)
        return false;
    const tropic_semiring semiring = product->semiring;
    const range values = {(element)a->lowest, (element)a->highest, false};
    return choose_encoding(semiring, values, scan_range(semiring, product->b)).code == PLAIN;
}

static void bound_values(tropic_semiring semiring, tropic_csr *a, int64_t lines)
{
    a->lowest = a->highest = 0;
    a->has_bounds = ELEMENT_IS_INTEGER && semiring_adds(semiring);
    for (int64_t i = 0, first = 0; i < lines && a->has_bounds; i++) {
        const int64_t end = tropic_index_at(a->ends, a->wide, i);
        if (i + 1 < lines && end == tropic_index_at(a->begins, a->wide, i + 1))
            continue;
        const int64_t begin = tropic_index_at(a->begins, a->wide, first);
        const range run =
            scan_range(semiring, tropic_view((const element *)a->values + begin, ELEMENT_TYPE,
                                             TROPIC_HOST, 1, end - begin));
        a->lowest = tropic_min(a->lowest, (int64_t)run.low);
        a->highest = tropic_max(a->highest, (int64_t)run.high);
        a->has_bounds = !run.has_zero;
        first = i + 1;
    }
}

static void multiply_rows(const tropic_product *product, const tropic_csr *a, int64_t top)
{
    const bool guarded = !sums_fit(product, a);
    const bool turns = product->c.col_stride != 1 && product->c.row_stride == 1;
    const tropic_product mirror = tropic_product_transposed(product);
    sum_tile tile, turned;
    sum_job job = {.product = product, .a = a, .top = top};
    for (job.row = 0; job.row < product->c.rows; job.row += SUM_ROWS)
        for (job.col = 0; job.col < product->c.cols; job.col += job.cols) {
            job.rows = tropic_min(SUM_ROWS, product->c.rows - job.row);
            /* No panel may leave less than a vector for the next. */
            const int64_t rest = product->c.cols - job.col;
            job.cols = rest <= PANEL_COLS ? rest : tropic_min(PANEL_COLS, rest - LANES);
            const sum_job block =
                turns ? (sum_job){&mirror, a, top, job.col, job.row, job.cols, job.rows} : job;
            fill_tile(&job, &block, guarded, &tile);
            if (turns)
                transpose_sums(tile.sums, turned.sums);
            if (turns && product->witness.data)
                transpose_sums(tile.found, turned.found);
            merge_tile(&block, turns ? &turned : &tile, turns ? SUM_ROWS : PANEL_COLS);
        }
}

#endif
