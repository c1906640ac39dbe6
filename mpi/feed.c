#include "mpi/feed.h"

static tropic_broadcast *current_slot(tropic_feed *feed)
{
    return &feed->slots[feed->started % feed->slot_count];
}

static bool hand_over(tropic_mpi_job *job, tropic_mpi_transfer *transfer)
{
    tropic_feed *feed = (tropic_feed *)transfer;
    if (feed->exchange.transfer.active)
        return false;
    const tropic_matrix staging = tropic_broadcast_staging(current_slot(feed));
    tropic_broadcast_supply(job, current_slot(feed), &staging);
    return true;
}

/* The whole factor as the broadcasts' roots would hold it, if those were all number `root`. */
static tropic_placement on_roots(const tropic_feed *feed, int root)
{
    return (tropic_placement){feed->layer.rows, feed->schedule->terms, root * feed->line.step,
                              feed->layer.row_step, feed->schedule->layer_step};
}

static void init_exchange(tropic_mpi_job *job, tropic_feed *feed, const tropic_placement *factor,
                          int64_t pass, tropic_type type, tropic_memory memory)
{
    const int64_t stride = tropic_schedule_stride(feed->schedule);
    tropic_placement from = *factor, to = on_roots(feed, feed->line.me);
    if (feed->by_columns) {
        from = tropic_placement_transposed(&from);
        to = tropic_placement_transposed(&to);
    }
    tropic_exchange_init(job, &feed->exchange, &from, &to, feed->by_columns ? stride : pass,
                         feed->by_columns ? pass : stride, type, memory == TROPIC_DEVICE);
}

void tropic_feed_init(tropic_mpi_job *job, tropic_feed *feed, const tropic_problem *problem,
                      const tropic_schedule *schedule, int factor, tropic_memory memory,
                      bool by_columns)
{
    const tropic_placement layer = tropic_schedule_layer(schedule, factor);
    const int rank = job->grid->info.rank, me = rank / layer.col_step % layer.cols.parts;
    const bool one_step = tropic_schedule_step_end(problem, schedule, 0) == schedule->terms.size;
    *feed =
        (tropic_feed){.handover.advance = hand_over,
                      .schedule = schedule,
                      .layer = layer,
                      .line = {rank - me * layer.col_step, layer.col_step, layer.cols.parts, me},
                      .aligned = schedule->aligned[factor],
                      .by_columns = by_columns,
                      .slot_count = one_step ? 1 : 2};
    feed->in_place = schedule->resident[factor] || (feed->aligned && feed->line.count == 1 &&
                                                    memory == job->context->backend->memory);
    const int64_t pass = factor == 0 ? schedule->pass_rows : schedule->pass_cols;
    const int64_t capacity = tropic_axis_largest_share(&layer.rows, pass) * schedule->width;
    for (int i = 0; i < feed->slot_count; i++)
        if (feed->in_place)
            job->tags++; /* other ranks may keep the factor in another memory */
        else
            tropic_broadcast_init(job, &feed->slots[i], feed->line, problem->type, capacity);
    if (!feed->aligned)
        init_exchange(job, feed, &problem->factors[factor], pass, problem->type, memory);
}

/* A window as it travels: its shape on this rank, and its placement on the roots. */
static tropic_share panel_on(const tropic_mpi_job *job, const tropic_feed *feed, int root,
                             tropic_window window, tropic_type type)
{
    tropic_placement placement = on_roots(feed, root);
    placement.rows = tropic_axis_window(&placement.rows, window.row, window.rows);
    placement.cols = tropic_axis_window(&placement.cols, window.col, window.cols);
    if (feed->by_columns)
        placement = tropic_placement_transposed(&placement);
    return tropic_share_at(&placement, job->grid->info.rank, NULL, type, TROPIC_HOST, false);
}

void tropic_feed_start(tropic_mpi_job *job, tropic_feed *feed, const tropic_share *factor,
                       tropic_window window)
{
    tropic_share source = tropic_share_window(factor, job->grid->info.rank, window);
    feed->started++;
    if (feed->in_place) {
        feed->borrowed = source.local;
        return;
    }
    if (feed->by_columns)
        source = tropic_share_transposed(&source);
    const tropic_type type = source.local.type;
    const int root = feed->aligned ? tropic_axis_owner(&factor->placement.cols, window.col)
                                   : (int)(feed->started % feed->line.count);
    const tropic_matrix shape = panel_on(job, feed, feed->line.me, window, type).local;
    tropic_broadcast *slot = current_slot(feed);
    tropic_broadcast_start(job, slot, job->context, root, shape.rows, shape.cols);
    if (feed->aligned) {
        if (feed->line.me == root)
            tropic_broadcast_supply(job, slot, &source.local);
        return;
    }
    tropic_share target = panel_on(job, feed, root, window, type);
    target.local.data = tropic_broadcast_staging(slot).data;
    tropic_exchange_start(job, &feed->exchange, &source, &target);
    if (feed->line.me == root && !job->grid->broken)
        tropic_mpi_launch(job, &feed->handover);
}

tropic_matrix tropic_feed_finish(tropic_mpi_job *job, tropic_feed *feed)
{
    if (feed->in_place)
        return feed->borrowed;
    tropic_mpi_wait(job, &feed->exchange.transfer);
    const tropic_matrix panel = tropic_broadcast_finish(job, current_slot(feed), job->context);
    return feed->by_columns ? tropic_view_transposed(panel) : panel;
}
