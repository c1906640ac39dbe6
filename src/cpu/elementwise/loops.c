/* Compiled once for each element type. */
#include "cpu/elementwise/loops.h"

#include "core/arithmetic.h"
#include "cpu/elementwise/streaming.h"
#include "cpu/simd/scalar.h"
#include "cpu/simd/transpose.h"
#include "cpu/tuning.h"

#include <string.h>

/* A transposing copy works in squares, so that it uses whole cache lines on both sides. */
enum { SQUARE = 32 };

static void copy_strided(tropic_matrix from, tropic_matrix to)
{
    for (int64_t top = 0; top < to.rows; top += SQUARE)
        for (int64_t left = 0; left < to.cols; left += SQUARE) {
            const int64_t bottom = tropic_min(to.rows, top + SQUARE);
            const int64_t right = tropic_min(to.cols, left + SQUARE);
            for (int64_t i = top; i < bottom; i++)
                for (int64_t j = left; j < right; j++)
                    memcpy(element_at(&to, i, j), element_at(&from, i, j), sizeof(element));
        }
}

/* Columns that lie close together stay in the cache for long runs of each row, which memory takes
 * twice as fast as short ones. */
static void transpose_near_columns(tropic_matrix from, tropic_matrix to, int64_t rows, int64_t cols)
{
    enum { LONG_RUN = 1024 };
    for (int64_t top = 0; top < rows; top += SQUARE)
        for (int64_t left = 0; left < cols; left += LONG_RUN)
            for (int64_t i = top; i < tropic_min(rows, top + SQUARE); i += NARROW_LANES)
                for (int64_t j = left; j < tropic_min(cols, left + LONG_RUN); j += NARROW_LANES)
                    transpose_square(element_at(&from, i, j), from.col_stride,
                                     element_at(&to, i, j), to.row_stride);
}

/* Columns that lie far apart may share a set of the cache, so each is used up at once. */
static void transpose_far_columns(tropic_matrix from, tropic_matrix to, int64_t rows, int64_t cols)
{
    enum { AHEAD = 16 };
    for (int64_t top = 0; top < rows; top += SQUARE) {
        const int64_t bottom = tropic_min(rows, top + SQUARE);
        for (int64_t j = 0; j < cols; j += NARROW_LANES) {
            for (int64_t next = j + AHEAD; next < tropic_min(cols, j + AHEAD + NARROW_LANES);
                 next++) {
                for (int64_t i = top; i < bottom; i += 64 / (int64_t)sizeof(element))
                    __builtin_prefetch(element_at(&from, i, next), 0, 2);
                __builtin_prefetch(element_at(&from, bottom - 1, next), 0, 2);
            }
            for (int64_t i = top; i < bottom; i += NARROW_LANES)
                transpose_square(element_at(&from, i, j), from.col_stride, element_at(&to, i, j),
                                 to.row_stride);
        }
    }
}

/* From contiguous columns to contiguous rows. */
static void copy_transposing(tropic_matrix from, tropic_matrix to, bool streams)
{
    const int64_t rows = to.rows - to.rows % NARROW_LANES, cols = to.cols - to.cols % NARROW_LANES;
    if (from.col_stride <= 0 || from.col_stride > SQUARE)
        transpose_far_columns(from, to, rows, cols);
    else if (!streams || !stream_near_columns(from, to, rows, cols))
        transpose_near_columns(from, to, rows, cols);
    copy_strided(tropic_view_block(from, rows, 0, to.rows - rows, cols),
                 tropic_view_block(to, rows, 0, to.rows - rows, cols));
    copy_strided(tropic_view_block(from, 0, cols, to.rows, to.cols - cols),
                 tropic_view_block(to, 0, cols, to.rows, to.cols - cols));
}

static void copy(const tropic_matrix *from, const tropic_matrix *to)
{
    if (from->col_stride != 1 && from->row_stride == 1 && to->col_stride == 1) {
        copy_transposing(*from, *to, false);
        return;
    }
    if (from->col_stride != 1 || to->col_stride != 1) {
        copy_strided(*from, *to);
        return;
    }
    for (int64_t i = 0; i < to->rows; i++)
        memcpy(element_at(to, i, 0), element_at(from, i, 0), (size_t)to->cols * sizeof(element));
}

static void stream_transposed(const tropic_matrix *from, const tropic_matrix *to)
{
    copy_transposing(*from, *to, true);
}

static void fill(tropic_scalar value, const tropic_matrix *to)
{
    const int64_t cols = to->cols, step = to->col_stride;
    element x;
    memcpy(&x, &value, sizeof x);
    for (int64_t i = 0; i < to->rows; i++) {
        element *row = element_at(to, i, 0);
        if (step == 1)
            for (int64_t j = 0; j < cols; j++)
                row[j] = x;
        else
            for (int64_t j = 0; j < cols; j++)
                row[j * step] = x;
    }
}

TROPIC_INLINE void add_values(tropic_semiring semiring, tropic_matrix a, tropic_matrix c)
{
    for (int64_t i = 0; i < c.rows; i++) {
        const element *restrict from = element_at(&a, i, 0);
        element *restrict to = element_at(&c, i, 0);
        for (int64_t j = 0; j < c.cols; j++) {
            const element old = scalar_clean(semiring, to[j * c.col_stride]);
            to[j * c.col_stride] = scalar_sum(semiring, old, from[j * a.col_stride]);
        }
    }
}

static void add_with_witnesses(tropic_semiring semiring, tropic_matrix a, tropic_matrix a_witness,
                               tropic_matrix c, tropic_matrix c_witness)
{
    for (int64_t i = 0; i < c.rows; i++)
        for (int64_t j = 0; j < c.cols; j++) {
            const element x = scalar_clean(semiring, *element_at(&a, i, j));
            const element old = scalar_clean(semiring, *element_at(&c, i, j));
            const int32_t theirs = *witness_at(&a_witness, i, j);
            int32_t *ours = witness_at(&c_witness, i, j);
            const bool wins = scalar_beats(semiring, x, old) | ((x == old) & (theirs < *ours));
            *ours = wins ? theirs : *ours;
            *element_at(&c, i, j) = scalar_sum(semiring, old, x);
        }
}

static void add(tropic_semiring semiring, const tropic_matrix *a, const tropic_matrix *a_witness,
                const tropic_matrix *c, const tropic_matrix *c_witness)
{
    if (c_witness->data)
        add_with_witnesses(semiring, *a, *a_witness, *c, *c_witness);
    else
        WITH_CONSTANT_SEMIRING(semiring, add_values, *a, *c);
}

static void absorb_element(const tropic_product *product, const tropic_product *piece, int64_t i,
                           int64_t j)
{
    const tropic_semiring semiring = product->semiring;
    const element zero = scalar_zero(semiring);
    element *c = element_at(&product->c, i, j);
    const element old = product->accumulate ? scalar_clean(semiring, *c) : zero;
    const element x = piece ? *element_at(&piece->c, i, j) : zero;
    const bool wins = piece && scalar_beats(semiring, x, old),
               ties = piece && x == old && x != zero;
    *c = scalar_sum(semiring, old, x);
    if (product->witness.data) {
        int32_t *witness = witness_at(&product->witness, i, j);
        if (!product->merge_witness)
            *witness = -1;
        if (wins || (ties && *witness_at(&piece->witness, i, j) < *witness))
            *witness = *witness_at(&piece->witness, i, j);
    }
    if (product->c_counts.data) {
        double *count = count_at(&product->c_counts, i, j);
        if (wins || old == zero)
            *count = wins ? *count_at(&piece->c_counts, i, j) : 0;
        else if (ties)
            *count += *count_at(&piece->c_counts, i, j);
    }
}

static void absorb(const tropic_product *product, const tropic_product *piece)
{
    for (int64_t i = 0; i < product->c.rows; i++)
        for (int64_t j = 0; j < product->c.cols; j++)
            absorb_element(product, piece, i, j);
}

#if ELEMENT_IS_FLOAT

/* What the gradient of C[i,j] adds to that of one of its winning factors, A[i,p] or B[p,j]. */
TROPIC_INLINE void pass_back(tropic_semiring semiring, bool of_a, element incoming,
                             const element *x, const element *y, element *gradient)
{
    switch (TROPIC_PRODUCT_OF(semiring)) {
    case TROPIC_OP_PLUS:
        *gradient += incoming;
        break;
    case TROPIC_OP_TIMES:
        *gradient += incoming * (of_a ? *y : *x);
        break;
    case TROPIC_OP_MIN:
    case TROPIC_OP_MAX:
        if (scalar_beats(semiring, *x, *y) != of_a)
            *gradient += incoming;
        break;
    case TROPIC_OP_OR:
    case TROPIC_OP_AND:
        break;
    }
}

/* A strip's rows are too short for the processor to see the next ones coming. */
TROPIC_INLINE void prefetch_row(const tropic_gradient *pass, const int32_t *witnesses,
                                const element *incoming)
{
    for (int64_t j = 0; j < pass->grad_c.cols; j += LINE_ELEMENTS) {
        __builtin_prefetch(witnesses + TROPIC_ROWS_AHEAD * pass->witness.row_stride + j, 0, 2);
        __builtin_prefetch(incoming + TROPIC_ROWS_AHEAD * pass->grad_c.row_stride + j, 0, 2);
    }
}

TROPIC_INLINE void scatter_rows(tropic_semiring semiring, bool of_a, const tropic_gradient *given)
{
    const tropic_gradient pass = *given;
    const tropic_matrix a = pass.a, b = pass.b, to = of_a ? pass.grad_a : pass.grad_b;
    const int64_t rows = pass.grad_c.rows, cols = pass.grad_c.cols;
    const int64_t fetched = !of_a && pass.grad_c.col_stride == 1 && pass.grad_c.row_stride > cols
                                ? rows - TROPIC_ROWS_AHEAD
                                : 0;
    for (int64_t matrix = 0; matrix < pass.grad_c.batch; matrix++)
        for (int64_t i = 0; i < rows; i++) {
            const int32_t *witnesses =
                witness_at(&pass.witness, i, 0) + matrix * pass.witness.batch_stride;
            const element *incoming =
                element_at(&pass.grad_c, i, 0) + matrix * pass.grad_c.batch_stride;
            const element *x = element_at(&a, i, 0) + matrix * a.batch_stride;
            const element *y = element_at(&b, 0, 0) + matrix * b.batch_stride;
            element *sums = element_at(&to, of_a ? i : 0, 0) + matrix * to.batch_stride;
            if (i < fetched)
                prefetch_row(&pass, witnesses, incoming);
#pragma GCC unroll 2
            for (int64_t j = 0; j < cols; j++) {
                const int64_t p = witnesses[j * pass.witness.col_stride];
                if ((uint64_t)p < (uint64_t)a.cols)
                    pass_back(
                        semiring, of_a, incoming[j * pass.grad_c.col_stride], x + p * a.col_stride,
                        y + p * b.row_stride + j * b.col_stride,
                        sums + (of_a ? p * to.col_stride : p * to.row_stride + j * to.col_stride));
            }
        }
}

/* The plus semirings on contiguous rows. A row of A's gradient often meets one sum twice running,
 * and must then wait for the store, so `count` rows take turns. */
TROPIC_INLINE void add_rows(bool of_a, int count, const tropic_gradient *pass, int64_t matrix,
                            int64_t top)
{
    const tropic_matrix *to = of_a ? &pass->grad_a : &pass->grad_b;
    const int32_t *witnesses =
        witness_at(&pass->witness, top, 0) + matrix * pass->witness.batch_stride;
    const element *incoming =
        element_at(&pass->grad_c, top, 0) + matrix * pass->grad_c.batch_stride;
    element *const sums = element_at(to, of_a ? top : 0, 0) + matrix * to->batch_stride;
    const int64_t cols = pass->grad_c.cols, pitch = to->row_stride;
    const int64_t witness_pitch = pass->witness.row_stride,
                  incoming_pitch = pass->grad_c.row_stride;
    const uint64_t depth = (uint64_t)pass->a.cols;
    if (!of_a && incoming_pitch > cols && top + TROPIC_ROWS_AHEAD < pass->grad_c.rows)
        prefetch_row(pass, witnesses, incoming);
#pragma GCC unroll 4
    for (int64_t j = 0; j < cols; j++)
        for (int64_t i = 0; i < count; i++) {
            const int64_t p = witnesses[i * witness_pitch + j];
            if (__builtin_expect((uint64_t)p < depth, 1))
                sums[of_a ? i * pitch + p : p * pitch + j] += incoming[i * incoming_pitch + j];
        }
}

static void add_contiguous(const tropic_gradient *pass, bool of_a)
{
    enum { TURNS = 4 };
    for (int64_t matrix = 0; matrix < pass->grad_c.batch; matrix++) {
        int64_t i = 0;
        for (; of_a && i + TURNS <= pass->grad_c.rows; i += TURNS)
            add_rows(true, TURNS, pass, matrix, i);
        for (; of_a && i < pass->grad_c.rows; i++)
            add_rows(true, 1, pass, matrix, i);
        for (; i < pass->grad_c.rows; i++)
            add_rows(false, 1, pass, matrix, i);
    }
}

static void backward(const tropic_gradient *pass, bool of_a)
{
    const bool contiguous = pass->grad_c.cols >= TROPIC_BACKWARD_STRIP / 2 &&
                            pass->witness.col_stride == 1 && pass->grad_c.col_stride == 1 &&
                            (of_a ? pass->grad_a : pass->grad_b).col_stride == 1;
    if (contiguous && tropic_product_of(pass->semiring) == TROPIC_OP_PLUS)
        add_contiguous(pass, of_a);
    else if (of_a)
        WITH_CONSTANT_SEMIRING(pass->semiring, scatter_rows, true, pass);
    else
        WITH_CONSTANT_SEMIRING(pass->semiring, scatter_rows, false, pass);
}

#endif

const tropic_loops TROPIC_TYPED(tropic_loops) = {
    .copy = copy,
    .stream_transposed = stream_transposed,
    .fill = fill,
    .add = add,
    .absorb = absorb,
#if ELEMENT_IS_FLOAT
    .backward = backward,
#endif
};
