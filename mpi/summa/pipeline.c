#include "mpi/summa/pipeline.h"

static tropic_broadcast *current_slot(tropic_pipeline *pipeline)
{
    return &pipeline->slots[pipeline->started % pipeline->slot_count];
}

static bool hand_over(tropic_comm *comm, tropic_mpi_transfer *transfer)
{
    tropic_pipeline *pipeline = (tropic_pipeline *)transfer;
    if (pipeline->redistribution.transfer.active)
        return false;
    const tropic_matrix staging = tropic_broadcast_staging(current_slot(pipeline));
    tropic_broadcast_supply(comm, current_slot(pipeline), &staging);
    return true;
}

/* The whole factor as the broadcasts' roots would hold it, if those were all number `root`. */
static tropic_distribution on_roots(const tropic_pipeline *pipeline, int root)
{
    return (tropic_distribution){pipeline->layer.rows, pipeline->schedule->terms,
                                 root * pipeline->line.step, pipeline->layer.row_step,
                                 pipeline->schedule->layer_step};
}

static void init_redistribution(tropic_comm *comm, tropic_pipeline *pipeline,
                                const tropic_distribution *factor, int64_t pass, tropic_type type,
                                tropic_memory memory)
{
    const int64_t stride = tropic_schedule_stride(pipeline->schedule);
    tropic_distribution from = *factor, to = on_roots(pipeline, pipeline->line.me);
    if (pipeline->by_columns) {
        from = tropic_distribution_transposed(&from);
        to = tropic_distribution_transposed(&to);
    }
    tropic_redistribution_init(comm, &pipeline->redistribution, &from, &to,
                               pipeline->by_columns ? stride : pass,
                               pipeline->by_columns ? pass : stride, type, memory == TROPIC_DEVICE);
    if (pipeline->fans_out)
        tropic_redistribution_fan_out(comm, &pipeline->redistribution, pipeline->line.count,
                                      pipeline->line.step);
}

void tropic_pipeline_init(tropic_comm *comm, tropic_pipeline *pipeline,
                          const tropic_problem *problem, const tropic_schedule *schedule,
                          int factor, tropic_memory memory, bool by_columns)
{
    const tropic_distribution layer = tropic_schedule_layer(schedule, factor);
    const int rank = comm->group.rank, me = rank / layer.col_step % layer.cols.parts;
    const int64_t k = schedule->terms.size;
    *pipeline = (tropic_pipeline){
        .handover.advance = hand_over,
        .schedule = schedule,
        .layer = layer,
        .line = {rank - me * layer.col_step, layer.col_step, layer.cols.parts, me},
        .aligned = schedule->aligned[factor],
        .by_columns = by_columns,
        .slot_count = tropic_schedule_step_end(problem, schedule, 0) == k ? 1 : 2};
    pipeline->in_place =
        schedule->resident[factor] ||
        (pipeline->aligned && pipeline->line.count == 1 && memory == tropic_own_memory(comm));
    const int64_t pass = factor == 0 ? schedule->pass_rows : schedule->pass_cols;
    const int64_t capacity = tropic_axis_largest_share(&layer.rows, pass) * schedule->width;
    /* In a lone step nothing hides the way through a root, so even owners send straight to all. */
    const int64_t sent = tropic_distribution_largest_share(&problem->factors[factor], pass, k);
    pipeline->fans_out =
        pipeline->slot_count == 1 && !pipeline->aligned && sent / 2 <= capacity / layer.cols.parts;
    const tropic_line line = pipeline->fans_out ? (tropic_line){rank, 1, 1, 0} : pipeline->line;
    for (int i = 0; i < pipeline->slot_count; i++)
        if (pipeline->in_place)
            comm->held.tags++; /* other ranks may keep the factor in another memory */
        else
            tropic_broadcast_init(comm, &pipeline->slots[i], line, problem->type, capacity);
    if (!pipeline->aligned)
        init_redistribution(comm, pipeline, &problem->factors[factor], pass, problem->type, memory);
}

/* A window as it travels: its shape on this rank, and its distribution on the roots. */
static tropic_dist_matrix panel_on(const tropic_comm *comm, const tropic_pipeline *pipeline,
                                   int root, tropic_window window, tropic_type type)
{
    tropic_distribution distribution = on_roots(pipeline, root);
    distribution.rows = tropic_axis_window(&distribution.rows, window.row, window.rows);
    distribution.cols = tropic_axis_window(&distribution.cols, window.col, window.cols);
    if (pipeline->by_columns)
        distribution = tropic_distribution_transposed(&distribution);
    return tropic_dist_at(&distribution, comm->group.rank, NULL, type, TROPIC_HOST, false);
}

void tropic_pipeline_start(tropic_comm *comm, tropic_pipeline *pipeline,
                           const tropic_dist_matrix *factor, tropic_window window)
{
    tropic_dist_matrix source = tropic_dist_window(factor, comm->group.rank, window);
    pipeline->started++;
    if (pipeline->in_place) {
        pipeline->borrowed = source.local;
        return;
    }
    if (pipeline->by_columns)
        source = tropic_dist_transposed(&source);
    const tropic_type type = source.local.type;
    const int64_t turn = pipeline->fans_out ? pipeline->line.me : pipeline->started;
    const int root = pipeline->aligned ? tropic_axis_owner(&factor->distribution.cols, window.col)
                                       : (int)(turn % pipeline->line.count);
    const tropic_matrix shape = panel_on(comm, pipeline, pipeline->line.me, window, type).local;
    tropic_broadcast *slot = current_slot(pipeline);
    tropic_broadcast_start(comm, slot, comm->context, pipeline->fans_out ? 0 : root, shape.rows,
                           shape.cols);
    if (pipeline->aligned) {
        if (pipeline->line.me == root)
            tropic_broadcast_supply(comm, slot, &source.local);
        return;
    }
    tropic_dist_matrix target = panel_on(comm, pipeline, root, window, type);
    target.local.data = tropic_broadcast_staging(slot).data;
    tropic_redistribution_start(comm, &pipeline->redistribution, &source, &target);
    if (pipeline->line.me == root && !comm->network->grid->broken)
        tropic_mpi_launch(comm, &pipeline->handover);
}

tropic_matrix tropic_pipeline_finish(tropic_comm *comm, tropic_pipeline *pipeline)
{
    if (pipeline->in_place)
        return pipeline->borrowed;
    tropic_mpi_wait(comm, &pipeline->redistribution.transfer);
    const tropic_matrix panel =
        tropic_broadcast_finish(comm, current_slot(pipeline), comm->context);
    return pipeline->by_columns ? tropic_view_transposed(panel) : panel;
}
