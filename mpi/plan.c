/* The public distributed product: checks, agreement and plans. */
#include "core/check.h"
#include "core/memory.h"
#include "core/product.h"
#include "cpu/entries.h"
#include "mpi/matrix.h"
#include "mpi/summa.h"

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
    tropic_mpi_job job;
    tropic_summa summa;
    request request; /* without its pointers */
    tropic_mpi_matrix planned[MATRICES];
    int64_t number; /* among the grid's plans */
};

static tropic_status check_witness(tropic_mpi_job *job, const request *asked)
{
    const tropic_mpi_matrix *witness = asked->matrices[WITNESS], *c = asked->matrices[C];
    const int64_t k = asked->operands.factors[0].placement.cols.size;
    if (c->local.type == TROPIC_U32 || c->local.type == TROPIC_U64)
        return TROPIC_FAIL(TROPIC_UNSUPPORTED, "witness is set, but type %s has no witness",
                           tropic_type_name(c->local.type));
    if (k > INT32_MAX)
        return TROPIC_FAIL(TROPIC_INVALID_ARGUMENT,
                           "witness is set, but k = %" PRId64 " does not fit int32", k);
    TROPIC_TRY(tropic_mpi_check_output(job->grid, job->context, "witness", witness, NULL));
    TROPIC_TRY(tropic_mpi_check_like("witness", witness, TROPIC_I32, "c", &c->layout));
    const tropic_matrix *const views[] = {&c->local, &witness->local};
    return tropic_check_one_memory(2, matrix_names + C, views);
}

static tropic_status check_matrices(tropic_mpi_job *job, request *asked, tropic_mpi_terms *terms)
{
    const tropic_mpi_matrix *const *given = asked->matrices;
    tropic_operands *operands = &asked->operands;
    TROPIC_TRY(tropic_mpi_check_input(job->grid, job->context, "a", given[A], terms));
    TROPIC_TRY(tropic_mpi_check_input(job->grid, job->context, "b", given[B], terms));
    TROPIC_TRY(tropic_mpi_check_output(job->grid, job->context, "c", given[C], terms));
    const tropic_share b = tropic_mpi_share(job->grid, given[B], asked->trans_b);
    *operands = (tropic_operands){
        {tropic_mpi_share(job->grid, given[A], asked->trans_a), tropic_share_transposed(&b)},
        {{tropic_mpi_share(job->grid, given[C], TROPIC_NO_TRANS)}}};
    tropic_matrix whole_a = tropic_share_outline(&operands->factors[0]);
    tropic_matrix whole_b = tropic_share_outline(&b);
    const tropic_matrix whole_c = tropic_share_outline(&operands->c.planes[TROPIC_VALUES]);
    TROPIC_TRY(tropic_conform_factors(&whole_a, &whole_b, "c", &whole_c));
    TROPIC_TRY(tropic_check_semiring(asked->semiring, whole_c.type));
    if (given[WITNESS]) {
        TROPIC_TRY(check_witness(job, asked));
        operands->c.planes[TROPIC_WITNESSES] =
            tropic_mpi_share(job->grid, given[WITNESS], TROPIC_NO_TRANS);
    }
    static const char *const names[] = {"c", "witness", "a", "b"};
    const tropic_matrix *const views[] = {&given[C]->local,
                                          &operands->c.planes[TROPIC_WITNESSES].local,
                                          &given[A]->local, &given[B]->local};
    return tropic_check_apart(MATRICES, 2, names, views);
}

static void add_terms(const request *asked, tropic_mpi_terms *terms)
{
    const tropic_mpi_gemm_options *options = &asked->options;
    const double model[] = {options->update_rate, options->bandwidth, options->latency};
    tropic_mpi_term(terms, NULL, "semiring", asked->semiring);
    tropic_mpi_term(terms, NULL, "trans_a", asked->trans_a);
    tropic_mpi_term(terms, NULL, "trans_b", asked->trans_b);
    tropic_mpi_term(terms, NULL, "mode", asked->mode);
    tropic_mpi_term(terms, NULL, "whether there is a witness", options->witness != NULL);
    tropic_mpi_term(terms, NULL, "method", options->method);
    tropic_mpi_term(terms, NULL, "depth", options->depth);
    tropic_mpi_term(terms, NULL, "grid_rows", options->grid_rows);
    tropic_mpi_term(terms, NULL, "grid_cols", options->grid_cols);
    tropic_mpi_term(terms, NULL, "panel_width", options->panel_width);
    tropic_mpi_term(terms, NULL, "memory_limit", options->memory_limit);
    tropic_mpi_term_bytes(terms, "update_rate, bandwidth or latency", model, sizeof model);
}

static tropic_status check_request(tropic_mpi_job *job, void *arguments, tropic_mpi_terms *terms)
{
    request *asked = arguments;
    TROPIC_TRY(tropic_read_options("options", asked->callers_options, &asked->options,
                                   sizeof asked->options));
    TROPIC_TRY(tropic_check_schedule_options(&asked->options, job->grid->info.ranks));
    TROPIC_TRY(tropic_check_mode(asked->mode));
    TROPIC_TRY(tropic_mpi_check_transpose("trans_a", asked->trans_a));
    TROPIC_TRY(tropic_mpi_check_transpose("trans_b", asked->trans_b));
    add_terms(asked, terms);
    asked->matrices[WITNESS] = asked->options.witness;
    return check_matrices(job, asked, terms);
}

/* What may differ between ranks, but goes into the schedule. Each is agreed as its maximum. */
enum {
    ON_DEVICE,
    FACTORS_ON_HOST,
    C_ON_HOST,
    MINUS_THREADS,
    MINUS_DEVICE_BYTES,
    NODE_RANKS,
    BY_COLUMNS,
    FACTS = BY_COLUMNS + TROPIC_FACTORS
};

static void gather_facts(tropic_mpi_job *job, const tropic_operands *operands, int64_t facts[FACTS])
{
    const bool on_device = tropic_mpi_on_device(job);
    size_t available = SIZE_MAX;
    tropic_mpi_note(job, job->context->backend->available(job->context, &available));
    facts[ON_DEVICE] = on_device;
    facts[FACTORS_ON_HOST] = false;
    facts[C_ON_HOST] = on_device && operands->c.planes[TROPIC_VALUES].local.memory == TROPIC_HOST;
    facts[MINUS_THREADS] = -tropic_context_threads(job->context);
    facts[MINUS_DEVICE_BYTES] = available > INT64_MAX ? -INT64_MAX : -(int64_t)available;
    facts[NODE_RANKS] = job->grid->info.node_ranks;
    for (int f = 0; f < TROPIC_FACTORS; f++) {
        facts[FACTORS_ON_HOST] |= on_device && operands->factors[f].local.memory == TROPIC_HOST;
        facts[BY_COLUMNS + f] = tropic_view_is_by_columns(&operands->factors[f].local);
    }
    tropic_mpi_note(job, tropic_mpi_maximum(job->grid, FACTS, facts));
}

/* The ranks of a node may share one GPU, and each sees all of its free memory. */
static tropic_status schedule_within(tropic_summa *summa, int64_t device_bytes, int64_t node_ranks)
{
    const int64_t usable = device_bytes - device_bytes / 8;
    summa->problem.device_bytes = usable / node_ranks;
    if (tropic_choose_schedule(&summa->problem, &summa->schedule) == TROPIC_OK)
        return TROPIC_OK;
    summa->problem.device_bytes = usable;
    const tropic_status status = tropic_choose_schedule(&summa->problem, &summa->schedule);
    return status == TROPIC_OK ? status : tropic_explain_no_schedule(&summa->problem, status);
}

/* Collective, for a request that all ranks have agreed on. */
static tropic_status prepare(tropic_mpi_job *job, const request *asked, tropic_summa *summa)
{
    const tropic_operands *operands = &asked->operands;
    const tropic_share *c = &operands->c.planes[TROPIC_VALUES];
    int64_t facts[FACTS];
    gather_facts(job, operands, facts);
    *summa = (tropic_summa){
        .semiring = asked->semiring,
        .accumulate = asked->mode == TROPIC_ACCUMULATE,
        .by_columns = {facts[BY_COLUMNS], facts[BY_COLUMNS + 1]},
        .problem = {.ranks = job->grid->info.ranks,
                    .threads = (int)-facts[MINUS_THREADS],
                    .message_bytes = job->grid->message_bytes,
                    .type = c->local.type,
                    .factors = {operands->factors[0].placement, operands->factors[1].placement},
                    .c = c->placement,
                    .witness = asked->options.witness != NULL,
                    .on_device = facts[ON_DEVICE],
                    .factors_on_host = facts[FACTORS_ON_HOST],
                    .c_on_host = facts[C_ON_HOST],
                    .slab = tropic_exchange_slab(job->grid, c->local.type),
                    .options = asked->options}};
    TROPIC_MPI_DO(job, schedule_within(summa, -facts[MINUS_DEVICE_BYTES], facts[NODE_RANKS]));
    if (job->status == TROPIC_OK)
        tropic_summa_init(job, summa, operands);
    return tropic_mpi_job_agree(job, NULL);
}

static void run_once(tropic_mpi_job *job, void *arguments)
{
    const request *asked = arguments;
    tropic_summa summa;
    if (prepare(job, asked, &summa) == TROPIC_OK)
        tropic_summa_run(job, &summa, &asked->operands);
}

tropic_status tropic_mpi_gemm(tropic_mpi_grid *grid, tropic_context *context,
                              tropic_semiring semiring, tropic_transpose trans_a,
                              tropic_transpose trans_b, const tropic_mpi_matrix *a,
                              const tropic_mpi_matrix *b, tropic_mode mode,
                              const tropic_mpi_matrix *c, const tropic_mpi_gemm_options *options)
{
    const tropic_mpi_routine routine = {__func__, check_request, run_once};
    request asked = {semiring, trans_a, trans_b, mode, {a, b, c}, .callers_options = options};
    return tropic_mpi_perform(&routine, grid, context, &asked);
}

/* The CPU's workspace would otherwise grow in the first runs. A GPU's comes from a pool. */
static tropic_status reserve_workspace(tropic_mpi_job *job, const tropic_summa *summa)
{
    const tropic_schedule *schedule = &summa->schedule;
    if (tropic_mpi_on_device(job))
        return TROPIC_OK;
    return tropic_cpu_reserve(job->context, summa->problem.type,
                              tropic_axis_largest_share(&schedule->work.rows, schedule->pass_rows),
                              tropic_axis_largest_share(&schedule->work.cols, schedule->pass_cols),
                              schedule->width);
}

static tropic_status build_plan(tropic_mpi_plan *plan, request *asked)
{
    tropic_mpi_job *job = &plan->job;
    tropic_mpi_terms terms = {0};
    TROPIC_MPI_DO(job, check_request(job, asked, &terms));
    TROPIC_TRY(tropic_mpi_job_agree(job, &terms));
    TROPIC_TRY(prepare(job, asked, &plan->summa));
    tropic_mpi_note(job, reserve_workspace(job, &plan->summa));
    TROPIC_TRY(tropic_mpi_job_agree(job, NULL));
    plan->request = (request){asked->semiring, asked->trans_a, asked->trans_b, .mode = asked->mode};
    for (int i = 0; i < MATRICES; i++)
        if (asked->matrices[i]) {
            plan->planned[i] = *asked->matrices[i];
            plan->planned[i].local.data = NULL;
        }
    plan->number = job->grid->plans_made++;
    job->tally = (tropic_mpi_tally){0};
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
    tropic_mpi_job_open(&made->job, grid, context, TROPIC_OK);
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
    TROPIC_TRY(check_matrices(&plan->job, asked, NULL));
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
    tropic_mpi_job *job = &plan->job;
    request asked = plan->request;
    asked.matrices[A] = a;
    asked.matrices[B] = b;
    asked.matrices[C] = c;
    asked.matrices[WITNESS] = witness;
    tropic_mpi_terms terms = {0};
    tropic_mpi_term(&terms, NULL, "the number of the plan", plan->number);

    tropic_call call;
    job->status = TROPIC_OK;
    job->tally = (tropic_mpi_tally){0};
    tropic_mpi_note(job, tropic_call_begin(&call, __func__, job->context));
    TROPIC_MPI_DO(job, check_as_planned(plan, &asked));
    TROPIC_MPI_DO(job, tropic_drain(job->context));
    if (tropic_mpi_job_agree(job, &terms) == TROPIC_OK) {
        tropic_summa_run(job, &plan->summa, &asked.operands);
        tropic_mpi_job_agree(job, NULL);
    }
    return tropic_call_end(&call, job->status);
}

void tropic_mpi_plan_destroy(tropic_mpi_plan *plan)
{
    if (!plan)
        return;
    tropic_call call;
    tropic_call_begin(&call, __func__, tropic_mpi_on_device(&plan->job) ? plan->job.context : NULL);
    tropic_mpi_job_close(&plan->job);
    tropic_call_end(&call, TROPIC_OK);
    free(plan);
}

tropic_status tropic_mpi_plan_report(const tropic_mpi_plan *plan, tropic_mpi_report *report)
{
    TROPIC_TRY(tropic_check_present("tropic_mpi_plan_report: plan", plan));
    const tropic_mpi_tally *tally = &plan->job.tally;
    const char *outer = tropic_name_call(__func__);
    const tropic_fp_mode callers_mode = tropic_fp_set_default();
    tropic_mpi_report ours = tropic_describe_schedule(&plan->summa.schedule);
    ours.workspace_bytes = plan->job.bytes_held;
    ours.compute_seconds = tally->compute;
    ours.waiting_seconds = tally->waiting;
    ours.packing_seconds = tally->packing;
    ours.bytes_sent = tally->bytes_sent;
    const tropic_status status = tropic_write_report(&ours, report);
    tropic_fp_restore(callers_mode);
    tropic_name_call(outer);
    return status;
}
