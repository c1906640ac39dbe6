/* The public sparse x dense product. */
#include "core/spmm.h"

#include "core/call.h"
#include "core/check.h"
#include "core/product.h"
#include "core/view.h"

#include <inttypes.h>

enum { OFFSETS, INDICES, VALUES, ARRAYS };

static const char *const array_names[ARRAYS] = {"sparse->offsets", "sparse->indices",
                                                "sparse->values"};

static tropic_matrix array_of(const tropic_sparse_matrix *sparse, int array)
{
    const int64_t lines = sparse->by_columns ? sparse->cols : sparse->rows;
    const void *const data[ARRAYS] = {sparse->offsets, sparse->indices, sparse->values};
    return tropic_view(data[array], array == VALUES ? sparse->type : sparse->index_type,
                       sparse->memory, 1,
                       array == OFFSETS ? lines + (lines > 0 && lines < INT64_MAX) : sparse->count);
}

tropic_status tropic_check_sparse(tropic_context *context, const tropic_sparse_matrix *sparse)
{
    TROPIC_TRY(tropic_check_present("sparse", sparse));
    TROPIC_TRY(tropic_check_size("sparse->rows", sparse->rows));
    TROPIC_TRY(tropic_check_size("sparse->cols", sparse->cols));
    TROPIC_TRY(tropic_check_size("sparse->count", sparse->count));
    if (sparse->index_type != TROPIC_I32 && sparse->index_type != TROPIC_I64)
        return TROPIC_FAIL(TROPIC_INVALID_ARGUMENT,
                           "sparse->index_type is %d, not TROPIC_I32 or TROPIC_I64",
                           (int)sparse->index_type);
    for (int i = 0; i < ARRAYS; i++) {
        const tropic_matrix array = array_of(sparse, i);
        TROPIC_TRY(tropic_check_input(context, array_names[i], &array));
    }
    return TROPIC_OK;
}

static tropic_status check_shapes(tropic_side side, const tropic_sparse_matrix *sparse,
                                  const tropic_matrix *dense, const tropic_matrix *c)
{
    const bool fits =
        side == TROPIC_LEFT
            ? sparse->cols == dense->rows && sparse->rows == c->rows && dense->cols == c->cols
            : dense->cols == sparse->rows && dense->rows == c->rows && sparse->cols == c->cols;
    if (!fits)
        return TROPIC_FAIL(TROPIC_INVALID_ARGUMENT,
                           "sparse is %" PRId64 " x %" PRId64 ", dense is %" PRId64 " x %" PRId64
                           " and c is %" PRId64 " x %" PRId64 ", but they must be %s and m x n",
                           sparse->rows, sparse->cols, dense->rows, dense->cols, c->rows, c->cols,
                           side == TROPIC_LEFT ? "m x k, k x n" : "k x n, m x k");
    return TROPIC_OK;
}

/* The outputs and the dense factor have been checked. */
static tropic_status check_arrays(const tropic_sparse_matrix *sparse, const tropic_product *product)
{
    const char *const names[] = {
        "c", "witness", "dense", array_names[OFFSETS], array_names[INDICES], array_names[VALUES]};
    const tropic_matrix arrays[] = {array_of(sparse, OFFSETS), array_of(sparse, INDICES),
                                    array_of(sparse, VALUES)};
    const tropic_matrix *const views[] = {&product->c,      &product->witness, &product->b,
                                          &arrays[OFFSETS], &arrays[INDICES],  &arrays[VALUES]};
    TROPIC_TRY(tropic_check_one_memory(3 + ARRAYS, names, views));
    return tropic_check_apart(3 + ARRAYS, 2, names, views);
}

static tropic_sparse_matrix transposed(tropic_sparse_matrix sparse)
{
    const int64_t rows = sparse.rows;
    sparse.rows = sparse.cols;
    sparse.cols = rows;
    sparse.by_columns = !sparse.by_columns;
    return sparse;
}

/* A batch of vectors is one matrix. */
static void fold_batch(tropic_product *product)
{
    tropic_matrix *const views[] = {&product->b, &product->c, &product->witness};
    const int64_t batch = product->c.batch;
    if (product->c.cols > 1 || batch == 1)
        return;
    product->a.batch = 1;
    for (size_t i = 0; i < sizeof views / sizeof views[0]; i++) {
        views[i]->cols = batch;
        views[i]->col_stride = views[i]->batch_stride;
        views[i]->batch = 1;
    }
}

static tropic_status spmm(tropic_call *call, tropic_semiring semiring, tropic_side side,
                          const tropic_sparse_matrix *sparse, const tropic_matrix *dense,
                          tropic_mode mode, const tropic_matrix *c,
                          const tropic_gemm_options *options)
{
    tropic_gemm_options known;
    TROPIC_TRY(tropic_read_options("options", options, &known, sizeof known));
    if (known.a_counts || known.b_counts || known.c_counts)
        return TROPIC_FAIL(TROPIC_UNSUPPORTED, "counts are set, but a sparse product has none");
    if (side != TROPIC_LEFT && side != TROPIC_RIGHT)
        return TROPIC_FAIL(TROPIC_INVALID_ARGUMENT, "side is %d, not TROPIC_LEFT or TROPIC_RIGHT",
                           (int)side);
    TROPIC_TRY(tropic_check_mode(mode));
    TROPIC_TRY(tropic_check_sparse(call->context, sparse));
    TROPIC_TRY(tropic_check_input(call->context, "dense", dense));
    TROPIC_TRY(tropic_check_output(call->context, "c", c));
    TROPIC_TRY(check_shapes(side, sparse, dense, c));

    /* Products commute, so a sparse factor on the right is one on the left of the transposes. */
    const bool left = side == TROPIC_LEFT;
    tropic_sparse_product work = {.a = left ? *sparse : transposed(*sparse)};
    tropic_product *product = &work.product;
    *product = (tropic_product){
        .semiring = semiring,
        .accumulate = mode == TROPIC_ACCUMULATE,
        .a = tropic_view(NULL, sparse->type, sparse->memory, work.a.rows, work.a.cols),
        .b = left ? *dense : tropic_view_transposed(*dense),
        .c = *c};
    TROPIC_TRY(tropic_read_prune(known.prune, &product->prune));
    TROPIC_TRY(tropic_describe_witness(call->context, &known, product));
    if (!left) {
        product->c = tropic_view_transposed(product->c);
        product->witness = tropic_view_transposed(product->witness);
    }
    TROPIC_TRY(check_arrays(sparse, product));
    TROPIC_TRY(tropic_conform_factor("sparse", &product->a, "c", c));
    TROPIC_TRY(tropic_conform_factor("dense", &product->b, "c", c));
    TROPIC_TRY(tropic_check_semiring(semiring, c->type));
    if (tropic_view_is_empty(c))
        return TROPIC_OK;
    tropic_context *worker;
    TROPIC_TRY(tropic_call_worker(call, c->memory, &worker));
    fold_batch(product);
    return worker->backend->multiply_sparse(worker, &work);
}

tropic_status tropic_spmm(tropic_context *context, tropic_semiring semiring, tropic_side side,
                          const tropic_sparse_matrix *sparse, const tropic_matrix *dense,
                          tropic_mode mode, const tropic_matrix *c,
                          const tropic_gemm_options *options)
{
    tropic_call call;
    tropic_status status = tropic_call_begin(&call, __func__, context);
    if (status == TROPIC_OK)
        status = spmm(&call, semiring, side, sparse, dense, mode, c, options);
    return tropic_call_end(&call, status);
}
