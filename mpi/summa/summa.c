#include "mpi/summa/summa.h"

#include "core/arithmetic.h"
#include "core/product.h"
#include "mpi/comm/turns.h"

static bool reduces(const tropic_summa *summa)
{
    return summa->schedule.method != TROPIC_MPI_KEEP_C;
}

static tropic_type plane_type(const tropic_summa *summa, int plane)
{
    return plane == TROPIC_VALUES ? summa->problem.type : TROPIC_I32;
}

void tropic_summa_init(tropic_comm *comm, tropic_summa *summa, const tropic_operands *operands)
{
    const tropic_schedule *schedule = &summa->schedule;
    const tropic_memory c_memory = operands->c.planes[TROPIC_VALUES].local.memory;
    summa->layer = comm->group.rank / schedule->layer_step % schedule->terms.parts;
    summa->planes = summa->problem.witness ? 2 : 1;
    /* A lone rank hands host operands to a device's back end, which streams them itself. */
    summa->in_place =
        !reduces(summa) && (c_memory == tropic_own_memory(comm) || summa->problem.ranks == 1);
    const int64_t elements = tropic_distribution_largest_share(&schedule->work, schedule->pass_rows,
                                                               schedule->pass_cols);
    for (int plane = 0; plane < summa->planes && !summa->in_place; plane++)
        summa->scratch[plane] =
            tropic_take(comm, tropic_own_memory(comm),
                        elements * (int64_t)tropic_type_size(plane_type(summa, plane)));
    for (int f = 0; f < TROPIC_FACTORS; f++)
        tropic_pipeline_init(comm, &summa->pipelines[f], &summa->problem, schedule, f,
                             operands->factors[f].local.memory, summa->by_columns[f]);
    if (summa->kind == TROPIC_HOLLOW_B && summa->pipelines[1].in_place)
        summa->hollow_panel = tropic_take_matrix(
            comm, summa->problem.type, tropic_own_memory(comm), schedule->width,
            tropic_axis_largest_share(&schedule->work.cols, schedule->pass_cols));
    if (reduces(summa))
        tropic_reduction_init(comm, &summa->reduction, &summa->problem, schedule, summa->semiring,
                              summa->accumulate, c_memory);
}

/* Sends for the panels of the step that begins at term `first`, and returns its end. */
static int64_t start_step(tropic_comm *comm, tropic_summa *summa, const tropic_operands *operands,
                          tropic_window pass, int64_t first)
{
    const int64_t end = tropic_schedule_step_end(&summa->problem, &summa->schedule, first);
    tropic_pipeline_start(comm, &summa->pipelines[0], &operands->factors[0],
                          (tropic_window){pass.row, first, pass.rows, end - first});
    tropic_pipeline_start(comm, &summa->pipelines[1], &operands->factors[1],
                          (tropic_window){pass.col, first, pass.cols, end - first});
    return end;
}

/* A layer's witnesses count its own terms, and the host renumbers them as it sums the layers. For a
 * sum on the device they are global from the start, which takes a product for each run of terms. */
static void multiply_step(tropic_comm *comm, const tropic_summa *summa, tropic_product product,
                          tropic_panel_origin origin)
{
    const tropic_axis *terms = &summa->schedule.terms;
    if (!summa->problem.witness || !tropic_reduces_on_device(&summa->problem) || !product.a.cols) {
        tropic_multiply_step(comm, summa->kind, product, &origin);
        return;
    }
    for (int64_t done = 0; done < product.a.cols; done += origin.window.rows) {
        const int64_t first =
            tropic_axis_global(terms, summa->layer, product.witness_offset + done);
        origin.window.row = first;
        origin.window.rows =
            tropic_min(tropic_axis_run_end(terms, first) - first, product.a.cols - done);
        tropic_product run = tropic_product_terms(&product, done, origin.window.rows);
        run.witness_offset = (int32_t)first;
        tropic_multiply_step(comm, summa->kind, run, &origin);
        product.accumulate = product.merge_witness = true;
    }
}

/* SUMMA proper: each step's panels travel while the step before is multiplied. */
static void multiply_pass(tropic_comm *comm, tropic_summa *summa, const tropic_operands *operands,
                          tropic_window pass, const tropic_result *result)
{
    const tropic_axis *terms = &summa->schedule.terms;
    const bool witness = summa->problem.witness;
    tropic_product product = {.semiring = summa->semiring,
                              .accumulate = summa->accumulate && !reduces(summa),
                              .c = result->planes[TROPIC_VALUES].local,
                              .witness = result->planes[TROPIC_WITNESSES].local};
    const tropic_part part =
        tropic_distribution_part(&result->planes[TROPIC_VALUES].distribution, comm->group.rank);
    tropic_panel_origin origin = {
        .distribution = {.rows = *terms, .cols = summa->schedule.work.cols},
        .part = {summa->layer, part.col},
        .room = summa->hollow_panel};
    const tropic_distribution *work = &summa->schedule.work;
    const bool takes_turns =
        tropic_takes_turns(comm,
                           (double)tropic_distribution_largest_share(work, pass.rows, pass.cols) *
                               (double)summa->schedule.width) &&
        summa->kind != TROPIC_SPARSE_A;
    int64_t first = 0, end = start_step(comm, summa, operands, pass, 0);
    do {
        product.a = tropic_pipeline_finish(comm, &summa->pipelines[0]);
        product.b = tropic_view_transposed(tropic_pipeline_finish(comm, &summa->pipelines[1]));
        if (witness)
            product.witness_offset = (int32_t)tropic_axis_before(terms, summa->layer, first);
        origin.window = (tropic_window){first, pass.col, end - first, pass.cols};
        first = end;
        if (first < terms->size)
            end = start_step(comm, summa, operands, pass, first);
        if (takes_turns)
            tropic_turn_begin(comm);
        if (origin.window.row == 0 || product.a.cols > 0)
            multiply_step(comm, summa, product, origin);
        if (takes_turns)
            tropic_turn_end(comm);
        product.accumulate = true;
        product.merge_witness = witness;
    } while (first < terms->size && !comm->network->grid->broken);
}

/* Where this rank computes a pass, when that is not in C. */
static tropic_dist_matrix scratch_for(const tropic_comm *comm, const tropic_summa *summa, int plane,
                                      tropic_window pass, const tropic_matrix *c)
{
    tropic_distribution distribution = summa->schedule.work;
    distribution.rows = tropic_axis_window(&distribution.rows, pass.row, pass.rows);
    distribution.cols = tropic_axis_window(&distribution.cols, pass.col, pass.cols);
    distribution.first_rank = summa->layer * summa->schedule.layer_step;
    return tropic_dist_at(&distribution, comm->group.rank, summa->scratch[plane],
                          plane_type(summa, plane), tropic_own_memory(comm),
                          !reduces(summa) && tropic_view_is_by_columns(c));
}

static void run_pass(tropic_comm *comm, tropic_summa *summa, const tropic_operands *operands,
                     tropic_window pass)
{
    tropic_result c = {0}, result = {0};
    for (int plane = 0; plane < summa->planes; plane++) {
        c.planes[plane] = tropic_dist_window(&operands->c.planes[plane], comm->group.rank, pass);
        result.planes[plane] = summa->in_place
                                   ? c.planes[plane]
                                   : scratch_for(comm, summa, plane, pass, &c.planes[plane].local);
    }
    const bool mirrors = !summa->in_place && !reduces(summa);
    if (mirrors && summa->accumulate)
        tropic_mpi_copy(comm, comm->context, &c.planes[TROPIC_VALUES].local,
                        &result.planes[TROPIC_VALUES].local);
    multiply_pass(comm, summa, operands, pass, &result);
    if (reduces(summa))
        tropic_reduce(comm, &summa->reduction, &result, &c);
    for (int plane = 0; mirrors && plane < summa->planes; plane++) {
        tropic_mpi_wait_event(comm, comm->network->computed);
        tropic_mpi_copy(comm, comm->context, &result.planes[plane].local, &c.planes[plane].local);
    }
}

void tropic_summa_run(tropic_comm *comm, tropic_summa *summa, const tropic_operands *operands)
{
    const tropic_schedule *schedule = &summa->schedule;
    for (tropic_window pass = {0};
         tropic_next_window(&schedule->work, schedule->pass_rows, schedule->pass_cols, &pass);)
        run_pass(comm, summa, operands, pass);
}
