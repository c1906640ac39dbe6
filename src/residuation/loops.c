#include "residuation/loops.h"

#include "cpu/simd/scalar.h"
#include "cpu/sparse/csr.h"

/* The greatest x whose product with `a` does not beat `b`, where "greatest" is by the semiring's
 * order. A float NaN means that every x will do. */
TROPIC_INLINE element quotient(tropic_semiring semiring, element a, element b)
{
#if ELEMENT_IS_INTEGER
    const element top = semiring_minimises(semiring) ? ELEMENT_LOWEST : ELEMENT_HIGHEST;
    element difference;
    if (__builtin_sub_overflow(b, a, &difference))
        difference = a < 0 ? ELEMENT_HIGHEST : ELEMENT_LOWEST;
    return a == scalar_zero(semiring) || b == top ? top : difference;
#else
    return (element)(scalar_clean(semiring, b) - a);
#endif
}

TROPIC_INLINE element bounded(tropic_semiring semiring, element x, element a, element b)
{
    const element bound = quotient(semiring, a, b);
    return scalar_beats(semiring, x, bound) ? bound : x;
}

/* One row of X, by one entry of A and its row of B. */
TROPIC_INLINE void bound_row(tropic_semiring semiring, element *restrict x, int64_t x_stride,
                             element a, const element *restrict b, int64_t b_stride, int64_t count)
{
    if (x_stride == 1 && b_stride == 1)
        for (int64_t c = 0; c < count; c++)
            x[c] = bounded(semiring, x[c], a, b[c]);
    else
        for (int64_t c = 0; c < count; c++)
            x[c * x_stride] = bounded(semiring, x[c * x_stride], a, b[c * b_stride]);
}

/* A block of A by one column of B, with X's entries side by side so that they fill vectors. */
TROPIC_INLINE void bound_column(tropic_semiring semiring, element *restrict x,
                                const element *restrict a, int64_t a_stride, int64_t count,
                                const element *b, int64_t b_stride, int64_t rows)
{
    for (int64_t i = 0; i < rows; i++, a += a_stride)
        for (int64_t j = 0; j < count; j++)
            x[j] = bounded(semiring, x[j], a[j], b[i * b_stride]);
}

TROPIC_INLINE void dense_in(tropic_semiring semiring, const tropic_matrix *a,
                            const tropic_matrix *b, const tropic_matrix *x)
{
    enum { SIDE = 64 };
    element block[SIDE][SIDE], column[SIDE];
    for (int64_t i = 0; i < a->rows; i += SIDE)
        for (int64_t j = 0; j < a->cols; j += SIDE) {
            const int64_t rows = a->rows - i < SIDE ? a->rows - i : SIDE;
            const int64_t cols = a->cols - j < SIDE ? a->cols - j : SIDE;
            const bool packs = a->col_stride != 1 || x->cols > 1;
            for (int64_t t = 0; packs && t < cols; t++)
                for (int64_t s = 0; s < rows; s++)
                    block[s][t] = *element_at(a, i + s, j + t);
            for (int64_t c = 0; c < x->cols; c++) {
                for (int64_t t = 0; t < cols; t++)
                    column[t] = *element_at(x, j + t, c);
                bound_column(semiring, column, packs ? block[0] : element_at(a, i, j),
                             packs ? SIDE : a->row_stride, cols, element_at(b, i, c), b->row_stride,
                             rows);
                for (int64_t t = 0; t < cols; t++)
                    *element_at(x, j + t, c) = column[t];
            }
        }
}

TROPIC_INLINE void sparse_in(tropic_semiring semiring, const tropic_sparse_matrix a, int64_t first,
                             int64_t end, const tropic_matrix b, const tropic_matrix x)
{
    const bool wide = a.index_type == TROPIC_I64;
    for (int64_t line = first; line < end; line++)
        for (int64_t e = tropic_index_at(a.offsets, wide, line),
                     last = tropic_index_at(a.offsets, wide, line + 1);
             e < last; e++) {
            const int64_t other = tropic_index_at(a.indices, wide, e);
            const element value = ((const element *)a.values)[e];
            const element *from = element_at(&b, a.by_columns ? other : line, 0);
            element *to = element_at(&x, a.by_columns ? line : other, 0);
            if (x.cols == 1)
                *to = bounded(semiring, *to, value, *from);
            else
                bound_row(semiring, to, x.col_stride, value, from, b.col_stride, x.cols);
        }
}

#define WITH_PLUS_SEMIRING(semiring, function, ...)                           \
    (ELEMENT_IS_LOGICAL              ? (void)0                                \
     : (semiring) == TROPIC_MIN_PLUS ? function(TROPIC_MIN_PLUS, __VA_ARGS__) \
                                     : function(TROPIC_MAX_PLUS, __VA_ARGS__))

static void dense(tropic_semiring semiring, const tropic_matrix *a, const tropic_matrix *b,
                  const tropic_matrix *x)
{
    WITH_PLUS_SEMIRING(semiring, dense_in, a, b, x);
}

static void sparse(tropic_semiring semiring, const tropic_sparse_matrix *a, int64_t first,
                   int64_t end, const tropic_matrix *b, const tropic_matrix *x)
{
    WITH_PLUS_SEMIRING(semiring, sparse_in, *a, first, end, *b, *x);
}

static void unsign_zeros(const tropic_matrix *x)
{
    for (int64_t j = 0; ELEMENT_IS_FLOAT && j < x->rows; j++)
        for (int64_t c = 0; c < x->cols; c++)
            *element_at(x, j, c) += 0;
}

const tropic_residuation_loops TROPIC_TYPED(tropic_residuation_loops) = {dense, sparse,
                                                                         unsign_zeros};
