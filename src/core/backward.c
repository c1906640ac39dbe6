/* The public backward passes. */
#include "core/call.h"
#include "core/check.h"
#include "core/memory.h"
#include "core/product.h"
#include "core/view.h"

#include <stdlib.h>

/* The caller's views: single ones, or arrays of them. */
typedef struct operands {
    const tropic_matrix *a, *b, *witness, *grad_c, *grad_a, *grad_b;
} operands;

static tropic_status describe_output(tropic_context *context, const char *name,
                                     const tropic_matrix *given, const char *factor_name,
                                     const tropic_matrix *factor, tropic_matrix *gradient)
{
    if (!given)
        return TROPIC_OK;
    TROPIC_TRY(tropic_check_output(context, name, given));
    TROPIC_TRY(tropic_check_like(name, given, factor->type, factor_name, factor));
    if (!tropic_view_is_empty(given))
        *gradient = *given;
    return TROPIC_OK;
}

static tropic_status describe(tropic_context *context, tropic_semiring semiring, operands given,
                              tropic_mode mode, tropic_gradient *pass)
{
    TROPIC_TRY(tropic_check_mode(mode));
    TROPIC_TRY(tropic_check_input(context, "a", given.a));
    TROPIC_TRY(tropic_check_input(context, "b", given.b));
    TROPIC_TRY(tropic_check_input(context, "witness", given.witness));
    TROPIC_TRY(tropic_check_input(context, "grad_c", given.grad_c));
    /* NOLINTBEGIN(clang-analyzer-core.NullDereference): the checks above refuse NULL. */
    *pass = (tropic_gradient){.semiring = semiring,
                              .accumulate = mode == TROPIC_ACCUMULATE,
                              .a = *given.a,
                              .b = *given.b,
                              .witness = *given.witness,
                              .grad_c = *given.grad_c};
    /* NOLINTEND(clang-analyzer-core.NullDereference) */
    TROPIC_TRY(tropic_conform_factors(&pass->a, &pass->b, "grad_c", given.grad_c));
    TROPIC_TRY(tropic_check_semiring(semiring, pass->a.type));
    if (!tropic_type_is_float(pass->a.type))
        return TROPIC_FAIL(TROPIC_UNSUPPORTED, "a has type %s, but gradients take f32 or f64",
                           tropic_type_name(pass->a.type));
    TROPIC_TRY(tropic_check_like("witness", given.witness, TROPIC_I32, "grad_c", given.grad_c));
    TROPIC_TRY(describe_output(context, "grad_a", given.grad_a, "a", &pass->a, &pass->grad_a));
    TROPIC_TRY(describe_output(context, "grad_b", given.grad_b, "b", &pass->b, &pass->grad_b));

    static const char *const names[] = {"grad_a", "grad_b", "a", "b", "witness", "grad_c"};
    const tropic_matrix *const views[] = {&pass->grad_a, &pass->grad_b, given.a,
                                          given.b,       given.witness, given.grad_c};
    TROPIC_TRY(tropic_check_apart(6, 2, names, views));
    const int first = pass->grad_a.data ? 0 : pass->grad_b.data ? 1 : 2;
    return tropic_check_one_memory(6 - first, names + first, views + first);
}

static bool has_output(const tropic_gradient *pass)
{
    return pass->grad_a.data || pass->grad_b.data;
}

static tropic_memory memory_of(const tropic_gradient *pass)
{
    return pass->grad_a.data ? pass->grad_a.memory : pass->grad_b.memory;
}

static tropic_status run(tropic_call *call, int64_t count, const tropic_gradient *passes)
{
    if (count == 0)
        return TROPIC_OK;
    for (int64_t i = 1; i < count; i++)
        if (memory_of(&passes[i]) != memory_of(passes))
            return TROPIC_FAIL(TROPIC_INVALID_ARGUMENT, "the list mixes host and device memory");
    tropic_context *worker;
    TROPIC_TRY(tropic_call_worker(call, memory_of(passes), &worker));
    return worker->backend->backward(worker, count, passes);
}

tropic_status tropic_gemm_backward(tropic_context *context, tropic_semiring semiring,
                                   const tropic_matrix *a, const tropic_matrix *b,
                                   const tropic_matrix *witness, const tropic_matrix *grad_c,
                                   tropic_mode mode, const tropic_matrix *grad_a,
                                   const tropic_matrix *grad_b)
{
    const operands given = {a, b, witness, grad_c, grad_a, grad_b};
    tropic_gradient pass;
    tropic_call call;
    tropic_status status = tropic_call_begin(&call, __func__, context);
    if (status == TROPIC_OK)
        status = describe(call.context, semiring, given, mode, &pass);
    if (status == TROPIC_OK)
        status = run(&call, has_output(&pass), &pass);
    return tropic_call_end(&call, status);
}

static tropic_status backward_list(tropic_call *call, tropic_semiring semiring, int64_t count,
                                   operands all, tropic_mode mode)
{
    TROPIC_TRY(tropic_check_size("count", count));
    tropic_gradient *passes = tropic_host_array(count, sizeof *passes, "the list of passes");
    if (!passes)
        return TROPIC_OUT_OF_MEMORY;
    tropic_status status = TROPIC_OK;
    int64_t kept = 0;
    for (int64_t i = 0; i < count && status == TROPIC_OK; i++) {
        const operands one = {tropic_list_item(all.a, i),       tropic_list_item(all.b, i),
                              tropic_list_item(all.witness, i), tropic_list_item(all.grad_c, i),
                              tropic_list_item(all.grad_a, i),  tropic_list_item(all.grad_b, i)};
        status = describe(call->context, semiring, one, mode, &passes[kept]);
        if (status != TROPIC_OK)
            tropic_blame_list_item(i);
        else if (has_output(&passes[kept]))
            kept++;
    }
    if (status == TROPIC_OK)
        status = run(call, kept, passes);
    free(passes);
    return status;
}

tropic_status tropic_gemm_backward_list(tropic_context *context, tropic_semiring semiring,
                                        int64_t count, const tropic_matrix *a,
                                        const tropic_matrix *b, const tropic_matrix *witness,
                                        const tropic_matrix *grad_c, tropic_mode mode,
                                        const tropic_matrix *grad_a, const tropic_matrix *grad_b)
{
    const operands all = {a, b, witness, grad_c, grad_a, grad_b};
    tropic_call call;
    tropic_status status = tropic_call_begin(&call, __func__, context);
    if (status == TROPIC_OK)
        status = backward_list(&call, semiring, count, all, mode);
    return tropic_call_end(&call, status);
}
