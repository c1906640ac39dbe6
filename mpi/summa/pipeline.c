#include "mpi/summa/pipeline.h"

#include "core/arithmetic.h"
#include "core/view.h"

/* The first of the current slot's. */
static tropic_broadcast *current_broadcasts(tropic_pipeline *pipeline)
{
    return pipeline->broadcasts + pipeline->started % pipeline->slot_count * pipeline->pieces;
}

static bool hand_over(tropic_comm *comm, tropic_mpi_transfer *transfer)
{
    tropic_pipeline *pipeline = (tropic_pipeline *)transfer;
    if (pipeline->redistribution.transfer.active)
        return false;
    const tropic_matrix staging = tropic_broadcast_staging(current_broadcasts(pipeline));
    tropic_broadcast_supply(comm, current_broadcasts(pipeline), &staging);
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
                                const tropic_transport *transport, tropic_memory memory)
{
    const int64_t stride = tropic_schedule_stride(pipeline->schedule);
    tropic_distribution from = *factor, to = on_roots(pipeline, pipeline->line.me);
    if (pipeline->by_columns) {
        from = tropic_distribution_transposed(&from);
        to = tropic_distribution_transposed(&to);
    }
    tropic_redistribution_init(
        comm, &pipeline->redistribution, &from, &to, pipeline->by_columns ? stride : pass,
        pipeline->by_columns ? pass : stride, type, transport, memory == TROPIC_DEVICE);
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
    const bool one_step = tropic_schedule_step_end(problem, schedule, 0) == schedule->terms.size;
    *pipeline = (tropic_pipeline){
        .handover.advance = hand_over,
        .schedule = schedule,
        .layer = layer,
        .line = {rank - me * layer.col_step, layer.col_step, layer.cols.parts, me},
        .aligned = schedule->aligned[factor],
        .fans_out = tropic_schedule_fans_out(problem, schedule, factor),
        .pieces = tropic_schedule_pieces(problem, schedule, factor),
        .slot_count = one_step ? 1 : 2};
    /* Pieces are contiguous only if a panel lies term by term. */
    pipeline->by_columns = by_columns || pipeline->pieces > 1;
    pipeline->in_place =
        schedule->resident[factor] ||
        (pipeline->aligned && pipeline->line.count == 1 && memory == tropic_own_memory(comm));
    const int64_t pass = factor == 0 ? schedule->pass_rows : schedule->pass_cols;
    const int64_t term_bytes =
        tropic_axis_largest_share(&layer.rows, pass) * (int64_t)tropic_type_size(problem->type);
    const int64_t piece_terms =
        pipeline->pieces > 1 ? problem->factors[factor].cols.block : schedule->width;
    const tropic_line line = pipeline->fans_out ? (tropic_line){rank, 1, 1, 0} : pipeline->line;
    const tropic_transport *transport = tropic_transport_of(comm, problem->all_on_device);
    const int count = pipeline->slot_count * pipeline->pieces;
    if (pipeline->in_place) {
        comm->held.tags += count; /* other ranks may keep the factor in another memory */
        return;
    }
    tropic_broadcast spare;
    pipeline->broadcasts = tropic_take_array(comm, count, sizeof spare);
    for (int i = 0; i < pipeline->slot_count; i++)
        pipeline->slots[i] =
            tropic_take(comm, tropic_own_memory(comm), term_bytes * schedule->width);
    for (int i = 0; i < count; i++)
        tropic_broadcast_init(comm, pipeline->broadcasts ? &pipeline->broadcasts[i] : &spare, line,
                              term_bytes * piece_terms, transport,
                              pipeline->aligned && memory == TROPIC_HOST);
    if (!pipeline->aligned)
        init_redistribution(comm, pipeline, &problem->factors[factor], pass, problem->type,
                            transport, memory);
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

/* Each run of terms that has one owner is broadcast from there. */
static void start_pieces(tropic_comm *comm, tropic_pipeline *pipeline,
                         const tropic_dist_matrix *factor, tropic_window window)
{
    const tropic_axis *terms = &factor->distribution.cols;
    tropic_window piece = window;
    pipeline->pieces_started = 0;
    do {
        tropic_broadcast *broadcast = current_broadcasts(pipeline) + pipeline->pieces_started++;
        piece.cols =
            tropic_min(tropic_axis_run_end(terms, piece.col), window.col + window.cols) - piece.col;
        const tropic_matrix rows = tropic_dist_window(factor, comm->group.rank, piece).local;
        const tropic_matrix source = pipeline->by_columns ? tropic_view_transposed(rows) : rows;
        tropic_broadcast_start(
            comm, broadcast, comm->context, tropic_axis_owner(terms, piece.col),
            pipeline->by_columns
                ? tropic_view_rows(pipeline->panel, piece.col - window.col, piece.cols)
                : pipeline->panel);
        tropic_broadcast_supply(comm, broadcast, &source);
        piece.col += piece.cols;
    } while (piece.col < window.col + window.cols);
}

/* A redistribution brings the panel to the roots, which take turns. On a queue the broadcast simply
 * follows it, and otherwise it is handed over once it has come. */
static void start_gathering(tropic_comm *comm, tropic_pipeline *pipeline, tropic_dist_matrix source,
                            tropic_window window)
{
    const tropic_line *line = &pipeline->line;
    const int root = pipeline->fans_out ? line->me : (int)(pipeline->started % line->count);
    tropic_broadcast *broadcast = current_broadcasts(pipeline);
    const bool queued = broadcast->transport->is_queued;
    pipeline->pieces_started = 1;
    tropic_broadcast_start(comm, broadcast, comm->context, pipeline->fans_out ? 0 : root,
                           pipeline->panel);
    tropic_dist_matrix target = panel_on(comm, pipeline, root, window, source.local.type);
    target.local.data = queued ? pipeline->panel.data : tropic_broadcast_staging(broadcast).data;
    target.local.memory = queued ? TROPIC_DEVICE : TROPIC_HOST;
    if (pipeline->by_columns)
        source = tropic_dist_transposed(&source);
    tropic_redistribution_start(comm, &pipeline->redistribution, &source, &target);
    if (!queued && line->me == root && !comm->network->grid->broken)
        tropic_mpi_launch(comm, &pipeline->handover);
}

void tropic_pipeline_start(tropic_comm *comm, tropic_pipeline *pipeline,
                           const tropic_dist_matrix *factor, tropic_window window)
{
    const tropic_dist_matrix source = tropic_dist_window(factor, comm->group.rank, window);
    pipeline->started++;
    if (pipeline->in_place) {
        pipeline->panel = source.local;
        return;
    }
    pipeline->panel = panel_on(comm, pipeline, pipeline->line.me, window, source.local.type).local;
    pipeline->panel.data = pipeline->slots[pipeline->started % pipeline->slot_count];
    pipeline->panel.memory = tropic_own_memory(comm);
    if (pipeline->aligned)
        start_pieces(comm, pipeline, factor, window);
    else
        start_gathering(comm, pipeline, source, window);
    tropic_broadcast_send(comm, pipeline->pieces_started, current_broadcasts(pipeline));
}

tropic_matrix tropic_pipeline_finish(tropic_comm *comm, tropic_pipeline *pipeline)
{
    if (pipeline->in_place)
        return pipeline->panel;
    tropic_mpi_wait(comm, &pipeline->redistribution.transfer);
    for (int piece = 0; piece < pipeline->pieces_started; piece++)
        tropic_broadcast_finish(comm, current_broadcasts(pipeline) + piece, comm->context);
    return pipeline->by_columns ? tropic_view_transposed(pipeline->panel) : pipeline->panel;
}
