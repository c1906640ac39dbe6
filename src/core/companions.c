/* Fills, element-wise sums, powers and copies. */
#include "core/call.h"
#include "core/check.h"
#include "core/product.h"
#include "core/view.h"

static tropic_status fill(tropic_context *worker, tropic_semiring semiring, bool identity,
                          const tropic_matrix *c)
{
    TROPIC_TRY(worker->backend->fill(worker, tropic_zero_of(semiring, c->type), c));
    if (!identity || tropic_view_is_empty(c))
        return TROPIC_OK;
    const tropic_matrix diagonal = tropic_view_diagonal(*c);
    return worker->backend->fill(worker, tropic_one_of(semiring, c->type), &diagonal);
}

static tropic_status fill_call(const char *name, tropic_context *context, tropic_semiring semiring,
                               bool identity, const tropic_matrix *c)
{
    tropic_context *worker;
    tropic_call call;
    tropic_status status = tropic_call_begin(&call, name, context);
    if (status == TROPIC_OK)
        status = tropic_check_output(call.context, "c", c);
    if (status == TROPIC_OK)
        status = tropic_check_semiring(semiring, c->type);
    if (status == TROPIC_OK)
        status = tropic_call_worker(&call, c->memory, &worker);
    if (status == TROPIC_OK)
        status = fill(worker, semiring, identity, c);
    return tropic_call_end(&call, status);
}

tropic_status tropic_fill_zero(tropic_context *context, tropic_semiring semiring,
                               const tropic_matrix *c)
{
    return fill_call(__func__, context, semiring, false, c);
}

tropic_status tropic_fill_identity(tropic_context *context, tropic_semiring semiring,
                                   const tropic_matrix *c)
{
    return fill_call(__func__, context, semiring, true, c);
}

/* What a sum and a power both ask of A and C. */
static tropic_status check_pair(tropic_context *context, tropic_semiring semiring,
                                const tropic_matrix *a, const tropic_matrix *c)
{
    TROPIC_TRY(tropic_check_input(context, "a", a));
    TROPIC_TRY(tropic_check_output(context, "c", c));
    TROPIC_TRY(tropic_check_like("a", a, c->type, "c", c));
    return tropic_check_semiring(semiring, c->type);
}

static tropic_status add(tropic_call *call, tropic_semiring semiring, const tropic_matrix *a,
                         const tropic_matrix *a_witness, const tropic_matrix *c,
                         const tropic_matrix *c_witness)
{
    TROPIC_TRY(check_pair(call->context, semiring, a, c));
    if (a_witness || c_witness) {
        if (c->type == TROPIC_U32 || c->type == TROPIC_U64)
            return TROPIC_FAIL(TROPIC_UNSUPPORTED, "type %s has no witness",
                               tropic_type_name(c->type));
        TROPIC_TRY(tropic_check_input(call->context, "a_witness", a_witness));
        TROPIC_TRY(tropic_check_output(call->context, "c_witness", c_witness));
        TROPIC_TRY(tropic_check_like("a_witness", a_witness, TROPIC_I32, "c", c));
        TROPIC_TRY(tropic_check_like("c_witness", c_witness, TROPIC_I32, "c", c));
    }
    static const char *const names[] = {"c", "c_witness", "a", "a_witness"};
    const tropic_matrix *const views[] = {c, c_witness, a, a_witness};
    TROPIC_TRY(tropic_check_apart(4, 2, names, views));
    TROPIC_TRY(tropic_check_one_memory(4, names, views));
    tropic_context *worker;
    TROPIC_TRY(tropic_call_worker(call, c->memory, &worker));
    return worker->backend->add(worker, semiring, a, a_witness, c, c_witness);
}

tropic_status tropic_add(tropic_context *context, tropic_semiring semiring, const tropic_matrix *a,
                         const tropic_matrix *a_witness, const tropic_matrix *c,
                         const tropic_matrix *c_witness)
{
    tropic_call call;
    tropic_status status = tropic_call_begin(&call, __func__, context);
    if (status == TROPIC_OK)
        status = add(&call, semiring, a, a_witness, c, c_witness);
    return tropic_call_end(&call, status);
}

/* Products alternate between C and `spare`, starting so that the last lands in C. */
static tropic_status square_and_multiply(tropic_context *context, tropic_semiring semiring,
                                         tropic_matrix a, uint64_t exponent, tropic_matrix c,
                                         tropic_matrix spare)
{
    const int top_bit = 63 - __builtin_clzll(exponent);
    int products_left = top_bit + __builtin_popcountll(exponent) - 1;
    tropic_matrix so_far = a;
    for (int bit = top_bit - 1; bit >= 0; bit--)
        for (uint64_t step = 0; step <= (exponent >> bit & 1); step++) {
            const tropic_matrix next = --products_left % 2 ? spare : c;
            TROPIC_TRY(tropic_multiply(context, semiring, so_far, step ? a : so_far,
                                       TROPIC_OVERWRITE, next));
            so_far = next;
        }
    return TROPIC_OK;
}

static tropic_status power(tropic_call *call, tropic_semiring semiring, const tropic_matrix *a,
                           int64_t exponent, const tropic_matrix *c)
{
    TROPIC_TRY(check_pair(call->context, semiring, a, c));
    TROPIC_TRY(tropic_check_square("a", a));
    TROPIC_TRY(tropic_check_size("exponent", exponent));
    static const char *const names[] = {"c", "a"};
    const tropic_matrix *const views[] = {c, a};
    TROPIC_TRY(tropic_check_apart(2, 1, names, views));
    TROPIC_TRY(tropic_check_one_memory(2, names, views));
    if (tropic_view_is_empty(c))
        return TROPIC_OK;
    tropic_context *worker;
    TROPIC_TRY(tropic_call_worker(call, c->memory, &worker));
    if (exponent < 2) {
        /* The first power is a sum rather than a copy, so that it holds no NaN. */
        TROPIC_TRY(fill(worker, semiring, exponent == 0, c));
        return exponent ? worker->backend->add(worker, semiring, a, NULL, c, NULL) : TROPIC_OK;
    }
    const int64_t area = c->rows * c->cols;
    tropic_matrix spare = tropic_view_batched(
        tropic_view(NULL, c->type, c->memory, c->rows, c->cols), c->batch, area);
    if (exponent > 2)
        TROPIC_TRY(worker->backend->allocate(worker, TROPIC_SPACE_TEMPORARY,
                                             (size_t)(area * c->batch) * tropic_type_size(c->type),
                                             &spare.data));
    const tropic_status status =
        square_and_multiply(call->context, semiring, *a, (uint64_t)exponent, *c, spare);
    worker->backend->release(worker, TROPIC_SPACE_TEMPORARY, spare.data);
    return status;
}

tropic_status tropic_power(tropic_context *context, tropic_semiring semiring,
                           const tropic_matrix *a, int64_t exponent, const tropic_matrix *c)
{
    tropic_call call;
    tropic_status status = tropic_call_begin(&call, __func__, context);
    if (status == TROPIC_OK)
        status = power(&call, semiring, a, exponent, c);
    return tropic_call_end(&call, status);
}

static tropic_status copy(tropic_call *call, const tropic_matrix *from, const tropic_matrix *to)
{
    tropic_context *context = call->context;
    TROPIC_TRY(tropic_check_input(context, "from", from));
    TROPIC_TRY(tropic_check_output(context, "to", to));
    TROPIC_TRY(tropic_check_like("to", to, from->type, "from", from));
    static const char *const names[] = {"to", "from"};
    const tropic_matrix *const views[] = {to, from};
    TROPIC_TRY(tropic_check_apart(2, 1, names, views));
    if (from->memory == to->memory) {
        TROPIC_TRY(tropic_call_worker(call, to->memory, &context));
        return context->backend->copy(context, from, to);
    }
    TROPIC_TRY(context->backend->check_can_wait(context));
    TROPIC_TRY(context->backend->copy(context, from, to));
    return context->backend->finish(context);
}

tropic_status tropic_copy(tropic_context *context, const tropic_matrix *from,
                          const tropic_matrix *to)
{
    tropic_call call;
    tropic_status status = tropic_call_begin(&call, __func__, context);
    if (status == TROPIC_OK)
        status = copy(&call, from, to);
    return tropic_call_end(&call, status);
}
