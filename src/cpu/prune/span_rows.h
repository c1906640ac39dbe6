/* The loops of pruning by spans: see spans.h. `order` is min-plus or max-plus, as a constant. */
#ifndef TROPIC_CPU_PRUNE_SPAN_ROWS_H
#define TROPIC_CPU_PRUNE_SPAN_ROWS_H

#include "cpu/prune/lines.h"
#include "cpu/sparse/row_sums.h"

enum { SPANS = TROPIC_MOST_SPANS, GRACE_ROWS = 8 };
_Static_assert((int)SPANS <= (int)SUM_ROWS && SPANS % LANES == 0, "a row fits a tile of sums");

typedef struct span_row {
    const tropic_matrix *b;
    int64_t spans;
    const element *span_bests; /* SPANS for each row of B */
    const element *row_bests;  /* padded with the zero to whole vectors */
    const element *next_a;
    element worsts[SPANS];
    int32_t starts[SPANS];
    int64_t formed; /* spans */
    sum_tile tile;
} span_row;

TROPIC_INLINE tropic_semiring reversed(tropic_semiring order)
{
    return order == TROPIC_MIN_PLUS ? TROPIC_MAX_PLUS : TROPIC_MIN_PLUS;
}

/* Swaps the lanes that are `step` apart, which is a power of two. */
TROPIC_INLINE vector swapped(vector x, int step)
{
#ifdef __clang__
    vector y = x;
    for (int lane = 0; lane < LANES; lane++)
        y[lane] = x[lane ^ step];
    return y;
#else
    vector_signed places = {0};
    TROPIC_UNROLLED
    for (int lane = 0; lane < LANES; lane++)
        places[lane] = (element_signed)(lane ^ step);
    return __builtin_shuffle(x, places);
#endif
}

TROPIC_INLINE element best_lane(tropic_semiring order, vector x)
{
    TROPIC_UNROLLED
    for (int round = 1; round <= __builtin_ctz(LANES); round++)
        x = vector_sum(order, x, swapped(x, LANES >> round));
    return x[0];
}

TROPIC_INLINE element best_of(tropic_semiring order, const element *from, int count)
{
    vector best = vector_zero(order);
    for (int i = 0; i < count; i += LANES)
        best = vector_absorb(order, best, vector_load(from + i));
    return best_lane(order, best);
}

/* A ragged last span overlaps the one before. */
TROPIC_INLINE int64_t span_start(const tropic_matrix *b, int64_t span)
{
    return tropic_min(span * PANEL_COLS, b->cols - PANEL_COLS);
}

TROPIC_INLINE void span_bests_of(tropic_semiring order, const tropic_matrix *b, int64_t first,
                                 int64_t end, element *bests)
{
    const int64_t spans = tropic_ceil_div(b->cols, PANEL_COLS);
    element *row_bests = bests + b->rows * SPANS;
    for (int64_t p = first; p < end; p++) {
        element *span_bests = bests + p * SPANS;
        for (int64_t s = 0; s < spans; s++)
            span_bests[s] = best_of(order, element_at(b, p, span_start(b, s)), PANEL_COLS);
        for (int64_t s = spans; s < SPANS; s++)
            span_bests[s] = scalar_zero(order);
        row_bests[p] = best_of(order, span_bests, SPANS);
    }
    if (first == 0 && end > 0)
        vector_store(row_bests + b->rows, vector_zero(order));
}

static void find_span_bests(const tropic_product *product, int64_t first, int64_t end, void *bests)
{
    WITH_CONSTANT_ORDER(product->semiring, span_bests_of, &product->b, first, end, bests);
}

/* Where a term with this bound may improve a sum, or if `searching` attain it. */
TROPIC_INLINE uint64_t may_matter(tropic_semiring order, bool searching, vector bound, vector worst)
{
    const uint64_t beats = mask_bits(vector_beats(order, bound, worst));
    return searching ? beats | mask_bits(vector_equal(bound, worst) &
                                         vector_beats(order, bound, vector_zero(order)))
                     : beats;
}

/* With `is_first` the span holds no sums yet. */
TROPIC_INLINE void form_span(tropic_semiring order, bool is_first, bool searching, span_row *row,
                             int64_t span, int64_t p, const element *b_row, vector y)
{
    const int64_t start = row->starts[span];
    element *sums = row->tile.sums + start, *found = row->tile.found + start;
    vector worst = vector_zero(reversed(order));
    TROPIC_UNROLLED
    for (int j = 0; j < PANEL_COLS; j += LANES) {
        const vector term = vector_product(order, vector_load(b_row + start + j), y);
        const vector sum =
            vector_sum(order, is_first ? vector_zero(order) : vector_load(sums + j), term);
        if (searching)
            vector_store(found + j, vector_select(vector_equal(term, sum), positions(p),
                                                  vector_load(found + j)));
        vector_store(sums + j, sum);
        worst = j ? vector_sum(reversed(order), worst, sum) : sum;
    }
    row->worsts[span] = best_lane(reversed(order), worst);
}

TROPIC_INLINE void take_spans(tropic_semiring order, bool searching, span_row *row, int64_t p,
                              element factor)
{
    const vector y = vector_broadcast(factor);
    const element *b_row = element_at(row->b, p, 0);
    uint64_t open = 0;
    for (int s = 0; s < SPANS; s += LANES) {
        const vector bound = vector_product(order, vector_load(row->span_bests + p * SPANS + s), y);
        open |= may_matter(order, searching, bound, vector_load(row->worsts + s)) << s;
    }
    row->formed += __builtin_popcountll(open);
    for (; open; open &= open - 1)
        form_span(order, false, searching, row, __builtin_ctzll(open), p, b_row, y);
}

/* The best term of each element of A from `first` on. */
TROPIC_INLINE vector best_terms(tropic_semiring order, const span_row *row, const element *a,
                                int64_t first)
{
    const int64_t left = row->b->rows - first;
    return vector_product(order, vector_load(row->row_bests + first),
                          left >= LANES ? vector_load(a + first) : load_end(a + first, left, 0));
}

/* The k of the row's best term, which tends to set good bounds for the rest. */
TROPIC_INLINE int64_t leading_term(tropic_semiring order, const span_row *row, const element *a)
{
    vector bests = vector_zero(order);
    for (int64_t p = 0; p < row->b->rows; p += LANES)
        bests = vector_sum(order, bests, best_terms(order, row, a, p));
    bests = vector_broadcast(best_lane(order, bests));
    for (int64_t p = 0; p < row->b->rows; p += LANES) {
        const uint64_t equal = mask_bits(vector_equal(best_terms(order, row, a, p), bests));
        if (equal)
            return tropic_min(p + __builtin_ctzll(equal), row->b->rows - 1);
    }
    return 0;
}

/* In falling k, so that a search ends with the least. */
TROPIC_INLINE void take_all_terms(tropic_semiring order, bool searching, span_row *row,
                                  const element *a, int64_t leader)
{
    const int64_t depth = row->b->rows;
    for (int64_t first = (depth - 1) / 64 * 64; first >= 0; first -= 64) {
        const vector worst = vector_broadcast(best_of(reversed(order), row->worsts, SPANS));
        uint64_t open = 0;
        for (int p = 0; p < 64 && first + p < depth; p += LANES) {
            __builtin_prefetch(row->next_a + first + p);
            open |= may_matter(order, searching, best_terms(order, row, a, first + p), worst) << p;
        }
        if (!searching && leader / 64 == first / 64)
            open &= ~(UINT64_C(1) << leader % 64);
        while (open) {
            const int p = 63 - __builtin_clzll(open);
            open ^= UINT64_C(1) << p;
            take_spans(order, searching, row, first + p, a[first + p]);
        }
    }
}

TROPIC_INLINE int64_t span_rows(tropic_semiring order, const tropic_product *product,
                                double most_spans, const element *bests, int64_t *formed)
{
    const tropic_matrix b = product->b;
    span_row row;
    row.b = &b;
    row.spans = tropic_ceil_div(b.cols, PANEL_COLS);
    row.span_bests = bests;
    row.row_bests = bests + b.rows * SPANS;
    row.formed = 0;
    for (int s = 0; s < SPANS; s++) {
        row.starts[s] = (int32_t)span_start(&b, s);
        row.worsts[s] = scalar_zero(reversed(order));
    }
    memset(row.tile.found, 0, sizeof row.tile.found);
    sum_job job = {.product = product, .rows = 1, .cols = b.cols};
    for (; job.row < product->c.rows; job.row++) {
        if ((double)row.formed > most_spans * (double)(row.spans * (job.row + GRACE_ROWS)))
            break;
        const element *a = element_at(&product->a, job.row, 0);
        row.next_a = element_at(&product->a, tropic_min(job.row + 1, product->c.rows - 1), 0);
        const int64_t leader = leading_term(order, &row, a);
        const element *b_row = element_at(&b, leader, 0);
        const vector y = vector_broadcast(a[leader]);
        for (int64_t s = 0, spans = row.spans; s < spans; s++)
            form_span(order, true, false, &row, s, leader, b_row, y);
        row.formed += row.spans;
        take_all_terms(order, false, &row, a, leader);
        if (product->witness.data)
            take_all_terms(order, true, &row, a, leader);
        merge_tile(&job, &row.tile, 0);
    }
    *formed = row.formed;
    return job.row;
}

static int64_t multiply_by_spans(const tropic_product *product, double most_spans,
                                 const void *bests, int64_t *formed)
{
    return WITH_CONSTANT_ORDER(product->semiring, span_rows, product, most_spans, bests, formed);
}

#endif
