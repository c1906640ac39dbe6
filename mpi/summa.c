#include "mpi/summa.h"

static bool reduces(const tropic_summa *summa)
{
    return summa->schedule.method != TROPIC_MPI_KEEP_C;
}

static tropic_type plane_type(const tropic_summa *summa, int plane)
{
    return plane == TROPIC_VALUES ? summa->problem.type : TROPIC_I32;
}

void tropic_summa_init(tropic_mpi_job *job, tropic_summa *summa, const tropic_operands *operands)
{
    const tropic_schedule *schedule = &summa->schedule;
    const tropic_memory c_memory = operands->c.planes[TROPIC_VALUES].local.memory;
    summa->layer = job->grid->info.rank / schedule->layer_step % schedule->terms.parts;
    summa->planes = summa->problem.witness ? 2 : 1;
    /* A lone rank hands host operands to a device's back end, which streams them itself. */
    summa->in_place =
        !reduces(summa) && (c_memory == job->context->backend->memory || summa->problem.ranks == 1);
    const int64_t elements =
        tropic_placement_largest_share(&schedule->work, schedule->pass_rows, schedule->pass_cols);
    for (int plane = 0; plane < summa->planes && !summa->in_place; plane++)
        summa->scratch[plane] = tropic_mpi_take(
            job, TROPIC_SPACE_OWN, elements * (int64_t)tropic_type_size(plane_type(summa, plane)));
    for (int f = 0; f < TROPIC_FACTORS; f++)
        tropic_feed_init(job, &summa->feeds[f], &summa->problem, schedule, f,
                         operands->factors[f].local.memory, summa->by_columns[f]);
    if (reduces(summa))
        tropic_reduction_init(job, &summa->reduction, &summa->problem, schedule, summa->semiring,
                              summa->accumulate, c_memory);
}

/* Sends for the panels of the step that begins at term `first`, and returns its end. */
static int64_t start_step(tropic_mpi_job *job, tropic_summa *summa, const tropic_operands *operands,
                          tropic_window pass, int64_t first)
{
    const int64_t end = tropic_schedule_step_end(&summa->problem, &summa->schedule, first);
    tropic_feed_start(job, &summa->feeds[0], &operands->factors[0],
                      (tropic_window){pass.row, first, pass.rows, end - first});
    tropic_feed_start(job, &summa->feeds[1], &operands->factors[1],
                      (tropic_window){pass.col, first, pass.cols, end - first});
    return end;
}

/* SUMMA proper: each step's panels travel while the step before is multiplied. */
static void multiply_pass(tropic_mpi_job *job, tropic_summa *summa, const tropic_operands *operands,
                          tropic_window pass, const tropic_result *result)
{
    const tropic_axis *terms = &summa->schedule.terms;
    const bool witness = summa->problem.witness;
    tropic_product product = {.semiring = summa->semiring,
                              .accumulate = summa->accumulate && !reduces(summa),
                              .c = result->planes[TROPIC_VALUES].local,
                              .witness = result->planes[TROPIC_WITNESSES].local};
    int64_t first = 0, end = start_step(job, summa, operands, pass, 0);
    do {
        product.a = tropic_feed_finish(job, &summa->feeds[0]);
        product.b = tropic_view_transposed(tropic_feed_finish(job, &summa->feeds[1]));
        if (witness)
            product.witness_offset = (int32_t)tropic_axis_before(terms, summa->layer, first);
        const bool is_first = first == 0;
        first = end;
        if (first < terms->size)
            end = start_step(job, summa, operands, pass, first);
        if (is_first || product.a.cols > 0)
            tropic_mpi_multiply(job, job->context, &product);
        product.accumulate = true;
        product.merge_witness = witness;
    } while (first < terms->size && !job->grid->broken);
}

/* Where this rank computes a pass, when that is not in C. */
static tropic_share scratch_for(const tropic_mpi_job *job, const tropic_summa *summa, int plane,
                                tropic_window pass, const tropic_matrix *c)
{
    tropic_placement placement = summa->schedule.work;
    placement.rows = tropic_axis_window(&placement.rows, pass.row, pass.rows);
    placement.cols = tropic_axis_window(&placement.cols, pass.col, pass.cols);
    placement.first_rank = summa->layer * summa->schedule.layer_step;
    return tropic_share_at(&placement, job->grid->info.rank, summa->scratch[plane],
                           plane_type(summa, plane), job->context->backend->memory,
                           !reduces(summa) && tropic_view_is_by_columns(c));
}

static void run_pass(tropic_mpi_job *job, tropic_summa *summa, const tropic_operands *operands,
                     tropic_window pass)
{
    tropic_result c = {0}, result = {0};
    for (int plane = 0; plane < summa->planes; plane++) {
        c.planes[plane] =
            tropic_share_window(&operands->c.planes[plane], job->grid->info.rank, pass);
        result.planes[plane] = summa->in_place
                                   ? c.planes[plane]
                                   : scratch_for(job, summa, plane, pass, &c.planes[plane].local);
    }
    const bool mirrors = !summa->in_place && !reduces(summa);
    if (mirrors && summa->accumulate)
        tropic_mpi_copy(job, job->context, &c.planes[TROPIC_VALUES].local,
                        &result.planes[TROPIC_VALUES].local);
    multiply_pass(job, summa, operands, pass, &result);
    if (reduces(summa))
        tropic_reduce(job, &summa->reduction, &result, &c);
    for (int plane = 0; mirrors && plane < summa->planes; plane++) {
        tropic_mpi_wait_event(job, job->computed);
        tropic_mpi_copy(job, job->context, &result.planes[plane].local, &c.planes[plane].local);
    }
}

void tropic_summa_run(tropic_mpi_job *job, tropic_summa *summa, const tropic_operands *operands)
{
    const tropic_schedule *schedule = &summa->schedule;
    for (tropic_window pass = {0};
         tropic_next_window(&schedule->work, schedule->pass_rows, schedule->pass_cols, &pass);)
        run_pass(job, summa, operands, pass);
}
