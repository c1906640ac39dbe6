/* The public products. */
#include "core/call.h"
#include "core/check.h"
#include "core/memory.h"
#include "core/product.h"
#include "core/view.h"

#include <inttypes.h>
#include <stdlib.h>

static tropic_status run(tropic_context *context, int64_t count, const tropic_product *products)
{
    if (count == 0)
        return TROPIC_OK;
    bool waits = false;
    if (context->backend->memory == TROPIC_DEVICE)
        for (int64_t i = 0; i < count && !waits; i++)
            waits = tropic_product_touches_host(&products[i]);
    if (waits)
        TROPIC_TRY(context->backend->check_can_wait(context));
    TROPIC_TRY(context->backend->multiply(context, count, products));
    return waits ? context->backend->finish(context) : TROPIC_OK;
}

static tropic_status gemm(tropic_context *context, tropic_semiring semiring, const tropic_matrix *a,
                          const tropic_matrix *b, tropic_mode mode, const tropic_matrix *c,
                          const tropic_gemm_options *options)
{
    tropic_product product;
    TROPIC_TRY(tropic_describe_product(context, semiring, a, b, mode, c, options, &product));
    return run(context, !tropic_view_is_empty(c), &product);
}

tropic_status tropic_gemm(tropic_context *context, tropic_semiring semiring, const tropic_matrix *a,
                          const tropic_matrix *b, tropic_mode mode, const tropic_matrix *c,
                          const tropic_gemm_options *options)
{
    tropic_call call;
    tropic_status status = tropic_call_begin(&call, __func__, context);
    if (status == TROPIC_OK)
        status = gemm(call.context, semiring, a, b, mode, c, options);
    return tropic_call_end(&call, status);
}

static tropic_status gemm_list(tropic_context *context, tropic_semiring semiring, int64_t count,
                               const tropic_matrix *a, const tropic_matrix *b, tropic_mode mode,
                               const tropic_matrix *c, const tropic_gemm_options *options)
{
    tropic_gemm_options all;
    TROPIC_TRY(tropic_read_options("options", options, &all, sizeof all));
    TROPIC_TRY(tropic_check_size("count", count));
    tropic_product *products = tropic_host_array(count, sizeof *products, "the list of products");
    if (!products)
        return TROPIC_OUT_OF_MEMORY;
    tropic_status status = TROPIC_OK;
    int64_t kept = 0;
    for (int64_t i = 0; i < count && status == TROPIC_OK; i++) {
        tropic_gemm_options one = all;
        one.size = sizeof one;
        one.witness = tropic_list_item(all.witness, i);
        one.a_counts = tropic_list_item(all.a_counts, i);
        one.b_counts = tropic_list_item(all.b_counts, i);
        one.c_counts = tropic_list_item(all.c_counts, i);
        status = tropic_describe_product(context, semiring, tropic_list_item(a, i),
                                         tropic_list_item(b, i), mode, tropic_list_item(c, i), &one,
                                         &products[kept]);
        if (status != TROPIC_OK)
            tropic_blame_list_item(i);
        else if (!tropic_view_is_empty(&products[kept].c))
            kept++;
    }
    if (status == TROPIC_OK)
        status = run(context, kept, products);
    free(products);
    return status;
}

tropic_status tropic_gemm_list(tropic_context *context, tropic_semiring semiring, int64_t count,
                               const tropic_matrix *a, const tropic_matrix *b, tropic_mode mode,
                               const tropic_matrix *c, const tropic_gemm_options *options)
{
    tropic_call call;
    tropic_status status = tropic_call_begin(&call, __func__, context);
    if (status == TROPIC_OK)
        status = gemm_list(call.context, semiring, count, a, b, mode, c, options);
    return tropic_call_end(&call, status);
}

/* One operand of a BLAS-shaped call; rows and cols are those of op(X). */
typedef struct blas_operand {
    const char *leading_name;
    const void *data;
    tropic_transpose trans;
    int64_t rows, cols, leading;
} blas_operand;

static tropic_status blas_view(tropic_layout layout, const blas_operand *operand, tropic_type type,
                               tropic_memory memory, tropic_matrix *view)
{
    if (operand->trans != TROPIC_NO_TRANS && operand->trans != TROPIC_TRANS)
        return TROPIC_FAIL(TROPIC_INVALID_ARGUMENT,
                           "trans_%c is %d, not TROPIC_NO_TRANS or TROPIC_TRANS",
                           operand->leading_name[2], (int)operand->trans);
    const bool by_rows = (layout == TROPIC_ROW_MAJOR) == (operand->trans == TROPIC_NO_TRANS);
    const int64_t run_length = by_rows ? operand->cols : operand->rows;
    if (operand->leading < run_length)
        return TROPIC_FAIL(TROPIC_INVALID_ARGUMENT,
                           "%s is %" PRId64 ", but must be at least %" PRId64,
                           operand->leading_name, operand->leading, run_length);
    *view = tropic_view(operand->data, type, memory, operand->rows, operand->cols);
    view->row_stride = by_rows ? operand->leading : 1;
    view->col_stride = by_rows ? 1 : operand->leading;
    return TROPIC_OK;
}

static tropic_status blas_views(tropic_layout layout, const blas_operand operands[3],
                                tropic_type type, tropic_memory memory, tropic_matrix views[3])
{
    if (layout != TROPIC_ROW_MAJOR && layout != TROPIC_COL_MAJOR)
        return TROPIC_FAIL(TROPIC_INVALID_ARGUMENT,
                           "layout is %d, not TROPIC_ROW_MAJOR or TROPIC_COL_MAJOR", (int)layout);
    TROPIC_TRY(tropic_check_size("m", operands[0].rows));
    TROPIC_TRY(tropic_check_size("n", operands[1].cols));
    TROPIC_TRY(tropic_check_size("k", operands[0].cols));
    for (int i = 0; i < 3; i++)
        TROPIC_TRY(blas_view(layout, &operands[i], type, memory, &views[i]));
    return TROPIC_OK;
}

static tropic_status blas_gemm(const char *name, tropic_type type, tropic_context *context,
                               tropic_semiring semiring, tropic_layout layout,
                               tropic_transpose trans_a, tropic_transpose trans_b, int64_t m,
                               int64_t n, int64_t k, const void *a, int64_t lda, const void *b,
                               int64_t ldb, tropic_mode mode, void *c, int64_t ldc)
{
    const blas_operand operands[3] = {{"lda", a, trans_a, m, k, lda},
                                      {"ldb", b, trans_b, k, n, ldb},
                                      {"ldc", c, TROPIC_NO_TRANS, m, n, ldc}};
    tropic_matrix views[3];
    tropic_call call;
    tropic_status status = tropic_call_begin(&call, name, context);
    if (status == TROPIC_OK)
        status = blas_views(layout, operands, type, tropic_context_memory(context), views);
    if (status == TROPIC_OK)
        status = gemm(call.context, semiring, &views[0], &views[1], mode, &views[2], NULL);
    return tropic_call_end(&call, status);
}

tropic_status tropic_sgemm(tropic_context *context, tropic_semiring semiring, tropic_layout layout,
                           tropic_transpose trans_a, tropic_transpose trans_b, int64_t m, int64_t n,
                           int64_t k, const float *a, int64_t lda, const float *b, int64_t ldb,
                           tropic_mode mode, float *c, int64_t ldc)
{
    return blas_gemm(__func__, TROPIC_F32, context, semiring, layout, trans_a, trans_b, m, n, k, a,
                     lda, b, ldb, mode, c, ldc);
}

tropic_status tropic_dgemm(tropic_context *context, tropic_semiring semiring, tropic_layout layout,
                           tropic_transpose trans_a, tropic_transpose trans_b, int64_t m, int64_t n,
                           int64_t k, const double *a, int64_t lda, const double *b, int64_t ldb,
                           tropic_mode mode, double *c, int64_t ldc)
{
    return blas_gemm(__func__, TROPIC_F64, context, semiring, layout, trans_a, trans_b, m, n, k, a,
                     lda, b, ldb, mode, c, ldc);
}

tropic_status tropic_igemm(tropic_context *context, tropic_semiring semiring, tropic_layout layout,
                           tropic_transpose trans_a, tropic_transpose trans_b, int64_t m, int64_t n,
                           int64_t k, const int32_t *a, int64_t lda, const int32_t *b, int64_t ldb,
                           tropic_mode mode, int32_t *c, int64_t ldc)
{
    return blas_gemm(__func__, TROPIC_I32, context, semiring, layout, trans_a, trans_b, m, n, k, a,
                     lda, b, ldb, mode, c, ldc);
}
