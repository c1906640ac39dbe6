/* Compiled once for each element type. */
#include "cpu/sparse/columns.h"

#include "cpu/simd/scalar.h"

/* With no witness and a contiguous vector, long lines go in unrolled runs. That wins back the time
 * that checking the indices takes. */
enum { RUN = 4 };

/* As scalar_product, but floats may give a NaN, or less than 0, for the zero. */
TROPIC_INLINE element term_of(tropic_semiring semiring, element x, element y)
{
    if (ELEMENT_IS_FLOAT && semiring_adds(semiring))
        return (element)(x + y);
    if (ELEMENT_IS_FLOAT && semiring == TROPIC_MAX_TIMES)
        return (element)(x * y);
    return scalar_product(semiring, x, y);
}

/* A tie with the zero, or with an old C that has no witness, meets -1 and leaves it. */
TROPIC_INLINE void take_term(tropic_semiring semiring, element term, int32_t position, element *sum,
                             int32_t *witness)
{
    const bool beats = scalar_beats(semiring, term, *sum);
    const bool wins =
        beats | ((term == *sum) & (term != scalar_zero(semiring)) & (position < *witness));
    *witness = wins ? position : *witness;
    *sum = scalar_sum(semiring, *sum, term);
}

TROPIC_INLINE void gather_column(tropic_semiring semiring, bool witnessed, bool contiguous,
                                 bool wide, const tropic_product *product, tropic_csr a,
                                 int64_t top, int64_t col)
{
    const tropic_matrix c = product->c;
    const int64_t step = contiguous ? 1 : product->b.row_stride;
    const element *values = a.values, zero = scalar_zero(semiring);
    const element *x = product->b.rows ? element_at(&product->b, 0, col) : &zero;
    const bool accumulate = product->accumulate;
    for (int64_t i = 0; i < c.rows; i++) {
        element *result = element_at(&c, i, col);
        element sum = accumulate ? scalar_clean(semiring, *result) : zero;
        int32_t witness =
            witnessed && product->merge_witness ? *witness_at(&product->witness, i, col) : -1;
        const int64_t end = tropic_index_at(a.ends, wide, top + i);
        int64_t e = tropic_index_at(a.begins, wide, top + i);
        for (; contiguous && e + RUN <= end; e += RUN) {
            element part = zero;
#pragma GCC unroll RUN
            for (int64_t next = e; next < e + RUN; next++) {
                const element y = x[tropic_index_at(a.indices, wide, next)];
                part = scalar_sum(semiring, part, term_of(semiring, values[next], y));
            }
            sum = scalar_sum(semiring, sum, part);
        }
        for (; e < end; e++) {
            const int64_t p = tropic_index_at(a.indices, wide, e);
            const element term = term_of(semiring, values[e], x[p * step]);
            if (witnessed)
                take_term(semiring, term, (int32_t)(product->witness_offset + p), &sum, &witness);
            else
                sum = scalar_sum(semiring, sum, term);
        }
        *result = sum;
        if (witnessed)
            *witness_at(&product->witness, i, col) = witness;
    }
}

static void gather(const tropic_product *product, const tropic_csr *a, int64_t top)
{
    for (int64_t j = 0; j < product->c.cols; j++)
        if (product->witness.data)
            WITH_CONSTANT_SEMIRING(product->semiring, gather_column, true, false, a->wide, product,
                                   *a, top, j);
        else if (product->b.row_stride != 1)
            WITH_CONSTANT_SEMIRING(product->semiring, gather_column, false, false, a->wide, product,
                                   *a, top, j);
        else if (a->wide)
            WITH_CONSTANT_SEMIRING(product->semiring, gather_column, false, true, true, product, *a,
                                   top, j);
        else
            WITH_CONSTANT_SEMIRING(product->semiring, gather_column, false, true, false, product,
                                   *a, top, j);
}

TROPIC_INLINE void scatter_column(tropic_semiring semiring, bool witnessed, bool contiguous,
                                  bool wide, const tropic_product *product, tropic_csr a,
                                  int64_t col)
{
    const tropic_matrix b = product->b;
    element *sums = element_at(&product->c, 0, col);
    const int64_t step = contiguous ? 1 : product->c.row_stride;
    const element *values = a.values;
    for (int64_t p = 0; p < b.rows; p++) {
        const element y = *element_at(&b, p, col);
        if (scalar_is_zero(semiring, y))
            continue;
        const int64_t end = tropic_index_at(a.ends, wide, p);
        int64_t e = tropic_index_at(a.begins, wide, p);
        for (; contiguous && e + RUN <= end; e += RUN) {
#pragma GCC unroll RUN
            for (int64_t next = e; next < e + RUN; next++) {
                element *sum = sums + tropic_index_at(a.indices, wide, next);
                *sum = scalar_sum(semiring, *sum, term_of(semiring, values[next], y));
            }
        }
        for (; e < end; e++) {
            const int64_t i = tropic_index_at(a.indices, wide, e);
            const element term = term_of(semiring, values[e], y);
            element *sum = sums + i * step;
            if (witnessed)
                take_term(semiring, term, (int32_t)(product->witness_offset + p), sum,
                          witness_at(&product->witness, i, col));
            else
                *sum = scalar_sum(semiring, *sum, term);
        }
    }
}

static void scatter(const tropic_product *product, const tropic_csr *a)
{
    for (int64_t j = 0; j < product->c.cols; j++)
        if (product->witness.data)
            WITH_CONSTANT_SEMIRING(product->semiring, scatter_column, true, false, a->wide, product,
                                   *a, j);
        else if (product->c.row_stride != 1 || a->wide)
            WITH_CONSTANT_SEMIRING(product->semiring, scatter_column, false, false, a->wide,
                                   product, *a, j);
        else
            WITH_CONSTANT_SEMIRING(product->semiring, scatter_column, false, true, false, product,
                                   *a, j);
}

const tropic_column_kernels TROPIC_TYPED(tropic_column_kernels) = {gather, scatter};
