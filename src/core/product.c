#include "core/product.h"

#include "core/check.h"
#include "core/view.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <strings.h>

tropic_status tropic_conform_factor(const char *name, tropic_matrix *factor, const char *c_name,
                                    const tropic_matrix *c)
{
    if (factor->type != c->type)
        return TROPIC_FAIL(TROPIC_INVALID_ARGUMENT, "%s has type %s, but %s has %s", name,
                           tropic_type_name(factor->type), c_name, tropic_type_name(c->type));
    if (factor->batch == 1)
        *factor = tropic_view_batched(*factor, c->batch, 0);
    if (factor->batch != c->batch)
        return TROPIC_FAIL(TROPIC_INVALID_ARGUMENT,
                           "%s has batch %" PRId64 ", but must have 1 or %s's %" PRId64, name,
                           factor->batch, c_name, c->batch);
    return TROPIC_OK;
}

tropic_status tropic_conform_factors(tropic_matrix *a, tropic_matrix *b, const char *c_name,
                                     const tropic_matrix *c)
{
    if (a->cols != b->rows || a->rows != c->rows || b->cols != c->cols)
        return TROPIC_FAIL(TROPIC_INVALID_ARGUMENT,
                           "a is %" PRId64 " x %" PRId64 ", b is %" PRId64 " x %" PRId64
                           " and %s is %" PRId64 " x %" PRId64
                           ", but they must be m x k, k x n and m x n",
                           a->rows, a->cols, b->rows, b->cols, c_name, c->rows, c->cols);
    TROPIC_TRY(tropic_conform_factor("a", a, c_name, c));
    return tropic_conform_factor("b", b, c_name, c);
}

tropic_status tropic_describe_witness(tropic_context *context, const tropic_gemm_options *options,
                                      tropic_product *product)
{
    if (!options->witness) {
        if (options->witness_offset || options->merge_witness)
            return TROPIC_FAIL(TROPIC_INVALID_ARGUMENT, "%s is set, but witness is NULL",
                               options->merge_witness ? "merge_witness" : "witness_offset");
        return TROPIC_OK;
    }
    if (product->c.type == TROPIC_U32 || product->c.type == TROPIC_U64)
        return TROPIC_FAIL(TROPIC_UNSUPPORTED, "witness is set, but type %s has no witness",
                           tropic_type_name(product->c.type));
    TROPIC_TRY(tropic_check_output(context, "witness", options->witness));
    TROPIC_TRY(tropic_check_like("witness", options->witness, TROPIC_I32, "c", &product->c));
    TROPIC_TRY(tropic_check_size("witness_offset", options->witness_offset));
    if (options->witness_offset > INT32_MAX - product->a.cols)
        return TROPIC_FAIL(TROPIC_INVALID_ARGUMENT,
                           "witness_offset %" PRId64 " plus k = %" PRId64 " does not fit int32",
                           options->witness_offset, product->a.cols);
    if (options->merge_witness && !product->accumulate)
        return TROPIC_FAIL(TROPIC_INVALID_ARGUMENT,
                           "merge_witness is set, but mode is TROPIC_OVERWRITE");
    product->witness = *options->witness;
    product->witness_offset = (int32_t)options->witness_offset;
    product->merge_witness = options->merge_witness != 0;
    return TROPIC_OK;
}

tropic_status tropic_read_prune(tropic_prune given, tropic_prune *prune)
{
    if (given != TROPIC_PRUNE_AUTO && given != TROPIC_PRUNE_OFF && given != TROPIC_PRUNE_FORCE)
        return TROPIC_FAIL(TROPIC_INVALID_ARGUMENT, "prune is %d, which is no tropic_prune",
                           (int)given);
    *prune = given;
    return TROPIC_OK;
}

static tropic_prune prune_of_environment(void)
{
    const char *text = getenv("TROPIC_PRUNE"); /* NOLINT(concurrency-mt-unsafe): read only */
    if (text && strcasecmp(text, "off") == 0)
        return TROPIC_PRUNE_OFF;
    return text && strcasecmp(text, "force") == 0 ? TROPIC_PRUNE_FORCE : TROPIC_PRUNE_AUTO;
}

tropic_prune tropic_product_prune(const tropic_product *product)
{
    static _Atomic int usual = -1;
    if (product->c_counts.data || tropic_type_is_logical(product->c.type) || product->a.cols == 0)
        return TROPIC_PRUNE_OFF;
    if (product->prune != TROPIC_PRUNE_AUTO)
        return product->prune;
    if (usual < 0)
        usual = (int)prune_of_environment();
    return (tropic_prune)usual;
}

static tropic_status describe_input_counts(tropic_context *context, const char *name,
                                           const tropic_matrix *given, const char *factor_name,
                                           const tropic_matrix *factor, tropic_matrix *counts)
{
    if (!given)
        return TROPIC_OK;
    TROPIC_TRY(tropic_check_input(context, name, given));
    *counts = given->batch == 1 ? tropic_view_batched(*given, factor->batch, 0) : *given;
    return tropic_check_like(name, counts, TROPIC_F64, factor_name, factor);
}

static tropic_status describe_counts(tropic_context *context, const tropic_gemm_options *options,
                                     tropic_product *product)
{
    if (!options->c_counts) {
        if (options->a_counts || options->b_counts)
            return TROPIC_FAIL(TROPIC_INVALID_ARGUMENT, "%s is set, but c_counts is NULL",
                               options->a_counts ? "a_counts" : "b_counts");
        return TROPIC_OK;
    }
    if (tropic_product_of(product->semiring) != TROPIC_OP_PLUS)
        return TROPIC_FAIL(TROPIC_UNSUPPORTED,
                           "c_counts is set, but counting takes min-plus or max-plus, not %s",
                           tropic_semiring_name(product->semiring));
    TROPIC_TRY(tropic_check_output(context, "c_counts", options->c_counts));
    TROPIC_TRY(tropic_check_like("c_counts", options->c_counts, TROPIC_F64, "c", &product->c));
    product->c_counts = *options->c_counts;
    TROPIC_TRY(describe_input_counts(context, "a_counts", options->a_counts, "a", &product->a,
                                     &product->a_counts));
    return describe_input_counts(context, "b_counts", options->b_counts, "b", &product->b,
                                 &product->b_counts);
}

tropic_status tropic_describe_product(tropic_context *context, tropic_semiring semiring,
                                      const tropic_matrix *a, const tropic_matrix *b,
                                      tropic_mode mode, const tropic_matrix *c,
                                      const tropic_gemm_options *options, tropic_product *product)
{
    tropic_gemm_options known;
    TROPIC_TRY(tropic_read_options("options", options, &known, sizeof known));
    TROPIC_TRY(tropic_check_mode(mode));
    TROPIC_TRY(tropic_check_input(context, "a", a));
    TROPIC_TRY(tropic_check_input(context, "b", b));
    TROPIC_TRY(tropic_check_output(context, "c", c));
    *product = (tropic_product){
        .semiring = semiring, .accumulate = mode == TROPIC_ACCUMULATE, .a = *a, .b = *b, .c = *c};
    TROPIC_TRY(tropic_conform_factors(&product->a, &product->b, "c", c));
    TROPIC_TRY(tropic_check_semiring(semiring, c->type));
    TROPIC_TRY(tropic_read_prune(known.prune, &product->prune));
    TROPIC_TRY(tropic_describe_witness(context, &known, product));
    TROPIC_TRY(describe_counts(context, &known, product));

    static const char *const names[] = {"c", "witness",  "c_counts", "a",
                                        "b", "a_counts", "b_counts"};
    const tropic_matrix *const views[] = {c, known.witness,  known.c_counts, a,
                                          b, known.a_counts, known.b_counts};
    return tropic_check_apart(7, 3, names, views);
}

static bool is_on_host(const tropic_matrix *view)
{
    return view->data && view->memory == TROPIC_HOST && !tropic_view_is_empty(view);
}

bool tropic_product_touches_host(const tropic_product *product)
{
    return is_on_host(&product->a) || is_on_host(&product->b) || is_on_host(&product->c) ||
           is_on_host(&product->witness) || is_on_host(&product->a_counts) ||
           is_on_host(&product->b_counts) || is_on_host(&product->c_counts);
}

static void narrow(tropic_matrix *optional, int64_t row, int64_t col, int64_t rows, int64_t cols)
{
    if (optional->data)
        *optional = tropic_view_block(*optional, row, col, rows, cols);
}

tropic_product tropic_product_block(const tropic_product *product, int64_t row, int64_t col,
                                    int64_t rows, int64_t cols)
{
    const int64_t depth = product->a.cols;
    tropic_product part = *product;
    part.a = tropic_view_block(part.a, row, 0, rows, depth);
    part.b = tropic_view_block(part.b, 0, col, depth, cols);
    part.c = tropic_view_block(part.c, row, col, rows, cols);
    narrow(&part.a_counts, row, 0, rows, depth);
    narrow(&part.b_counts, 0, col, depth, cols);
    narrow(&part.c_counts, row, col, rows, cols);
    narrow(&part.witness, row, col, rows, cols);
    return part;
}

tropic_product tropic_product_terms(const tropic_product *product, int64_t first, int64_t depth)
{
    tropic_product part = *product;
    part.a = tropic_view_block(part.a, 0, first, part.c.rows, depth);
    part.b = tropic_view_block(part.b, first, 0, depth, part.c.cols);
    narrow(&part.a_counts, 0, first, part.c.rows, depth);
    narrow(&part.b_counts, first, 0, depth, part.c.cols);
    if (part.witness.data)
        part.witness_offset += (int32_t)first;
    return part;
}

void tropic_product_resume(tropic_product *product)
{
    product->accumulate = true;
    product->merge_witness = product->witness.data != NULL;
}

tropic_product tropic_product_matrices(const tropic_product *product, int64_t first, int64_t count)
{
    tropic_product part = *product;
    tropic_matrix *const views[] = {&part.a,        &part.b,        &part.c,       &part.witness,
                                    &part.a_counts, &part.b_counts, &part.c_counts};
    for (size_t i = 0; i < sizeof views / sizeof views[0]; i++)
        *views[i] = tropic_view_matrices(*views[i], first, count);
    return part;
}

tropic_product tropic_product_transposed(const tropic_product *product)
{
    tropic_product mirror = *product;
    mirror.a = tropic_view_transposed(product->b);
    mirror.b = tropic_view_transposed(product->a);
    mirror.c = tropic_view_transposed(product->c);
    mirror.a_counts = tropic_view_transposed(product->b_counts);
    mirror.b_counts = tropic_view_transposed(product->a_counts);
    mirror.c_counts = tropic_view_transposed(product->c_counts);
    mirror.witness = tropic_view_transposed(product->witness);
    return mirror;
}

tropic_status tropic_multiply(tropic_context *context, tropic_semiring semiring, tropic_matrix a,
                              tropic_matrix b, tropic_mode mode, tropic_matrix c)
{
    if (tropic_view_is_empty(&c))
        return TROPIC_OK;
    const tropic_product product = {
        .semiring = semiring, .accumulate = mode == TROPIC_ACCUMULATE, .a = a, .b = b, .c = c};
    return context->backend->multiply(context, 1, &product);
}
