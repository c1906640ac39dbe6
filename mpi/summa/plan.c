/* The public distributed product: checks, agreement and plans. */
#include "core/check.h"
#include "core/memory.h"
#include "core/product.h"
#include "cpu/entries.h"
#include "mpi/comm/comm.h"
#include "mpi/comm/matrix.h"
#include "mpi/summa/summa.h"

#include <inttypes.h>
#include <stdlib.h>

enum { A, B, C, WITNESS, MATRICES };

static const char *const matrix_names[MATRICES] = {"a", "b", "c", "witness"};

typedef struct request {
    tropic_semiring semiring;
    tropic_transpose trans_a, trans_b;
    tropic_mode mode;
    const tropic_mpi_matrix *matrices[MATRICES];
    const tropic_mpi_gemm_options *callers_options;

    /* What the checks make of the above. */
    tropic_mpi_gemm_options options;
    tropic_operands operands;
} request;

struct tropic_mpi_plan {
    tropic_mpi_comm self;
    tropic_summa summa;
    request request; /* without its pointers */
    tropic_mpi_matrix planned[MATRICES];
    int64_t number; /* among the grid's plans */
};

static tropic_status check_witness(tropic_comm *comm, const request *asked)
{
    const tropic_mpi_matrix *witness = asked->matrices[WITNESS], *c = asked->matrices[C];
    const int64_t k = asked->operands.factors[0].distribution.cols.size;
    if (c->local.type == TROPIC_U32 || c->local.type == TROPIC_U64)
        return TROPIC_FAIL(TROPIC_UNSUPPORTED, "witness is set, but type %s has no witness",
                           tropic_type_name(c->local.type));
    if (k > INT32_MAX)
        return TROPIC_FAIL(TROPIC_INVALID_ARGUMENT,
                           "witness is set, but k = %" PRId64 " does not fit int32", k);
    TROPIC_TRY(
        tropic_mpi_check_output(comm->network->grid, comm->context, "witness", witness, NULL));
    TROPIC_TRY(tropic_mpi_check_like("witness", witness, TROPIC_I32, "c", &c->layout));
    const tropic_matrix *const views[] = {&c->local, &witness->local};
    return tropic_check_one_memory(2, matrix_names + C, views);
}

static tropic_status check_matrices(tropic_comm *comm, request *asked, tropic_signature *signature)
{
    const tropic_mpi_matrix *const *given = asked->matrices;
    tropic_operands *operands = &asked->operands;
    TROPIC_TRY(
        tropic_mpi_check_input(comm->network->grid, comm->context, "a", given[A], signature));
    TROPIC_TRY(
        tropic_mpi_check_input(comm->network->grid, comm->context, "b", given[B], signature));
    TROPIC_TRY(
        tropic_mpi_check_output(comm->network->grid, comm->context, "c", given[C], signature));
    const tropic_dist_matrix b =
        tropic_mpi_dist_matrix(comm->network->grid, given[B], asked->trans_b);
    *operands = (tropic_operands){
        {tropic_mpi_dist_matrix(comm->network->grid, given[A], asked->trans_a),
         tropic_dist_transposed(&b)},
        {{tropic_mpi_dist_matrix(comm->network->grid, given[C], TROPIC_NO_TRANS)}}};
    tropic_matrix whole_a = tropic_dist_outline(&operands->factors[0]);
    tropic_matrix whole_b = tropic_dist_outline(&b);
    const tropic_matrix whole_c = tropic_dist_outline(&operands->c.planes[TROPIC_VALUES]);
    TROPIC_TRY(tropic_conform_factors(&whole_a, &whole_b, "c", &whole_c));
    TROPIC_TRY(tropic_check_semiring(asked->semiring, whole_c.type));
    if (given[WITNESS]) {
        TROPIC_TRY(check_witness(comm, asked));
        operands->c.planes[TROPIC_WITNESSES] =
            tropic_mpi_dist_matrix(comm->network->grid, given[WITNESS], TROPIC_NO_TRANS);
    }
    static const char *const names[] = {"c", "witness", "a", "b"};
    const tropic_matrix *const views[] = {&given[C]->local,
                                          &operands->c.planes[TROPIC_WITNESSES].local,
                                          &given[A]->local, &given[B]->local};
    return tropic_check_apart(MATRICES, 2, names, views);
}

static void sign_request(const request *asked, tropic_signature *signature)
{
    const tropic_mpi_gemm_options *options = &asked->options;
    const double model[] = {options->update_rate, options->bandwidth, options->latency};
    tropic_sign(signature, NULL, "semiring", asked->semiring);
    tropic_sign(signature, NULL, "trans_a", asked->trans_a);
    tropic_sign(signature, NULL, "trans_b", asked->trans_b);
    tropic_sign(signature, NULL, "mode", asked->mode);
    tropic_sign(signature, NULL, "whether there is a witness", options->witness != NULL);
    tropic_sign(signature, NULL, "method", options->method);
    tropic_sign(signature, NULL, "depth", options->depth);
    tropic_sign(signature, NULL, "grid_rows", options->grid_rows);
    tropic_sign(signature, NULL, "grid_cols", options->grid_cols);
    tropic_sign(signature, NULL, "panel_width", options->panel_width);
    tropic_sign(signature, NULL, "memory_limit", options->memory_limit);
    tropic_sign_bytes(signature, "update_rate, bandwidth or latency", model, sizeof model);
}

static tropic_status check_request(tropic_comm *comm, request *asked)
{
    tropic_signature *signature = tropic_signature_of(comm);
    TROPIC_TRY(tropic_read_options("options", asked->callers_options, &asked->options,
                                   sizeof asked->options));
    TROPIC_TRY(tropic_check_schedule_options(&asked->options, comm->group.ranks));
    TROPIC_TRY(tropic_check_mode(asked->mode));
    TROPIC_TRY(tropic_mpi_check_transpose("trans_a", asked->trans_a));
    TROPIC_TRY(tropic_mpi_check_transpose("trans_b", asked->trans_b));
    sign_request(asked, signature);
    asked->matrices[WITNESS] = asked->options.witness;
    return check_matrices(comm, asked, signature);
}

/* Collective. True if the product can run. */
static bool prepare(tropic_comm *comm, request *asked, tropic_summa *summa)
{
    TROPIC_DO(comm, check_request(comm, asked));
    *summa = (tropic_summa){.semiring = asked->semiring,
                            .accumulate = asked->mode == TROPIC_ACCUMULATE,
                            .may_probe = true};
    return tropic_mpi_share_devices(comm) &&
           tropic_summa_prepare(comm, summa, &asked->operands, &asked->options);
}

tropic_status tropic_mpi_gemm(tropic_mpi_grid *grid, tropic_context *context,
                              tropic_semiring semiring, tropic_transpose trans_a,
                              tropic_transpose trans_b, const tropic_mpi_matrix *a,
                              const tropic_mpi_matrix *b, tropic_mode mode,
                              const tropic_mpi_matrix *c, const tropic_mpi_gemm_options *options)
{
    request asked = {semiring, trans_a, trans_b, mode, {a, b, c}, .callers_options = options};
    tropic_mpi_comm self;
    tropic_comm *comm = tropic_mpi_begin(&self, __func__, grid, context);
    tropic_summa summa;
    if (prepare(comm, &asked, &summa))
        tropic_summa_run(comm, &summa, &asked.operands);
    return tropic_comm_end(comm);
}

/* The CPU's workspace would otherwise grow in the first runs. A GPU's comes from a pool. */
static tropic_status reserve_workspace(tropic_comm *comm, const tropic_summa *summa)
{
    const tropic_schedule *schedule = &summa->schedule;
    if (tropic_on_device(comm))
        return TROPIC_OK;
    return tropic_cpu_reserve(comm->context, summa->problem.type,
                              tropic_axis_largest_share(&schedule->work.rows, schedule->pass_rows),
                              tropic_axis_largest_share(&schedule->work.cols, schedule->pass_cols),
                              schedule->width);
}

static tropic_status build_plan(tropic_mpi_plan *plan, request *asked)
{
    tropic_comm *comm = &plan->self.comm;
    if (prepare(comm, asked, &plan->summa))
        tropic_note(comm, reserve_workspace(comm, &plan->summa));
    if (!tropic_agree(comm)) {
        tropic_adopt_error(comm->message);
        return comm->status;
    }
    plan->request = (request){asked->semiring, asked->trans_a, asked->trans_b, .mode = asked->mode};
    for (int i = 0; i < MATRICES; i++)
        if (asked->matrices[i]) {
            plan->planned[i] = *asked->matrices[i];
            plan->planned[i].local.data = NULL;
        }
    plan->number = comm->network->grid->plans_made++;
    comm->network->tally = (tropic_mpi_tally){0};
    return TROPIC_OK;
}

tropic_status tropic_mpi_plan_create(tropic_mpi_grid *grid, tropic_context *context,
                                     tropic_semiring semiring, tropic_transpose trans_a,
                                     tropic_transpose trans_b, const tropic_mpi_matrix *a,
                                     const tropic_mpi_matrix *b, tropic_mode mode,
                                     const tropic_mpi_matrix *c,
                                     const tropic_mpi_gemm_options *options, tropic_mpi_plan **plan)
{
    TROPIC_TRY(tropic_check_present("tropic_mpi_plan_create: grid", grid));
    request asked = {semiring, trans_a, trans_b, mode, {a, b, c}, .callers_options = options};
    tropic_call call;
    tropic_status status = tropic_call_begin(&call, __func__, context);
    if (status == TROPIC_OK)
        status = tropic_check_present("plan", plan);
    tropic_mpi_plan *made = status ? NULL : tropic_host_zeros(1, sizeof *made, "a plan");
    if (!made)
        return tropic_call_end(&call,
                               tropic_mpi_agree(grid, status ? status : TROPIC_OUT_OF_MEMORY));
    tropic_mpi_open(&made->self, grid, context, TROPIC_OK);
    status = build_plan(made, &asked);
    if (status == TROPIC_OK)
        *plan = made;
    else
        tropic_mpi_plan_destroy(made);
    return tropic_call_end(&call, status);
}

static tropic_status check_as_planned(tropic_mpi_plan *plan, request *asked)
{
    if (plan->summa.problem.witness != (asked->matrices[WITNESS] != NULL))
        return TROPIC_FAIL(TROPIC_INVALID_ARGUMENT, "witness is %s, but the plan has %s",
                           asked->matrices[WITNESS] ? "set" : "NULL",
                           asked->matrices[WITNESS] ? "none" : "one");
    TROPIC_TRY(check_matrices(&plan->self.comm, asked, NULL));
    for (int i = 0; i < MATRICES && asked->matrices[i]; i++) {
        const tropic_mpi_matrix *planned = &plan->planned[i];
        TROPIC_TRY(tropic_mpi_check_like(matrix_names[i], asked->matrices[i], planned->local.type,
                                         "the plan", &planned->layout));
        if (asked->matrices[i]->local.memory != planned->local.memory)
            return TROPIC_FAIL(TROPIC_INVALID_ARGUMENT,
                               "%s is not in the kind of memory that was planned for",
                               matrix_names[i]);
    }
    return TROPIC_OK;
}

tropic_status tropic_mpi_plan_run(tropic_mpi_plan *plan, const tropic_mpi_matrix *a,
                                  const tropic_mpi_matrix *b, const tropic_mpi_matrix *c,
                                  const tropic_mpi_matrix *witness)
{
    TROPIC_TRY(tropic_check_present("tropic_mpi_plan_run: plan", plan));
    tropic_comm *comm = &plan->self.comm;
    request asked = plan->request;
    asked.matrices[A] = a;
    asked.matrices[B] = b;
    asked.matrices[C] = c;
    asked.matrices[WITNESS] = witness;
    tropic_sign(tropic_signature_of(comm), NULL, "the number of the plan", plan->number);

    tropic_call call;
    comm->status = TROPIC_OK;
    comm->group.failed = false;
    comm->network->tally = (tropic_mpi_tally){0};
    tropic_note(comm, tropic_call_begin(&call, __func__, comm->context));
    TROPIC_DO(comm, check_as_planned(plan, &asked));
    tropic_comm_drain(comm);
    if (tropic_agree(comm))
        tropic_summa_run(comm, &plan->summa, &asked.operands);
    if (!tropic_agree(comm))
        tropic_adopt_error(comm->message);
    return tropic_call_end(&call, comm->status);
}

void tropic_mpi_plan_destroy(tropic_mpi_plan *plan)
{
    if (!plan)
        return;
    tropic_comm *comm = &plan->self.comm;
    tropic_call call;
    tropic_call_begin(&call, __func__, tropic_on_device(comm) ? comm->context : NULL);
    tropic_comm_close(comm);
    tropic_call_end(&call, TROPIC_OK);
    free(plan);
}

tropic_status tropic_mpi_plan_report(const tropic_mpi_plan *plan, tropic_mpi_report *report)
{
    TROPIC_TRY(tropic_check_present("tropic_mpi_plan_report: plan", plan));
    const tropic_mpi_tally *tally = &plan->self.network.tally;
    const double *held = plan->self.comm.held.bytes;
    const char *outer = tropic_name_call(__func__);
    const tropic_fp_mode callers_mode = tropic_fp_set_default();
    tropic_mpi_report ours = tropic_describe_schedule(&plan->summa.schedule);
    ours.workspace_bytes = (int64_t)(held[TROPIC_HOST] + held[TROPIC_DEVICE]);
    ours.compute_seconds = tally->compute;
    ours.waiting_seconds = tally->waiting;
    ours.packing_seconds = tally->packing;
    ours.bytes_sent = tally->bytes_sent;
    ours.bytes_staged = tally->bytes_staged;
    const tropic_status status = tropic_write_report(&ours, report);
    tropic_fp_restore(callers_mode);
    tropic_name_call(outer);
    return status;
}
