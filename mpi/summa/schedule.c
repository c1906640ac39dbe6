#include "mpi/summa/schedule.h"

#include "core/arithmetic.h"

tropic_distribution tropic_schedule_layer(const tropic_schedule *schedule, int factor)
{
    return factor == 0 ? schedule->work : tropic_distribution_transposed(&schedule->work);
}

int64_t tropic_schedule_stride(const tropic_schedule *schedule)
{
    const tropic_axis *terms = &schedule->terms;
    if (schedule->width >= tropic_axis_largest_share(terms, terms->size))
        return tropic_max(terms->size, 1);
    if (schedule->width < terms->block)
        return schedule->width;
    return schedule->width / terms->block * terms->block * terms->parts;
}

int tropic_schedule_pieces(const tropic_problem *problem, const tropic_schedule *schedule,
                           int factor)
{
    if (!schedule->aligned[factor] || schedule->resident[factor])
        return 1;
    return (int)tropic_ceil_div(schedule->width, problem->factors[factor].cols.block);
}

/* Nothing hides the first panel's way, so panels start with one piece and double. */
int64_t tropic_schedule_step_end(const tropic_problem *problem, const tropic_schedule *schedule,
                                 int64_t first)
{
    int64_t end = tropic_min(first + tropic_schedule_stride(schedule), schedule->terms.size);
    for (int f = 0; f < TROPIC_FACTORS; f++) {
        const tropic_axis *terms = &problem->factors[f].cols;
        const int64_t further =
            tropic_min(tropic_schedule_pieces(problem, schedule, f) - 1, first / terms->block);
        if (schedule->aligned[f] && !schedule->resident[f])
            end = tropic_min(end, tropic_axis_run_end(terms, first) + further * terms->block);
    }
    return end;
}

bool tropic_schedule_fans_out(const tropic_problem *problem, const tropic_schedule *schedule,
                              int factor)
{
    const tropic_distribution layer = tropic_schedule_layer(schedule, factor);
    const int64_t pass = factor == 0 ? schedule->pass_rows : schedule->pass_cols;
    const int64_t sent =
        tropic_distribution_largest_share(&problem->factors[factor], pass, INT64_MAX);
    return !schedule->aligned[factor] && layer.cols.parts > 1 &&
           tropic_schedule_step_end(problem, schedule, 0) == schedule->terms.size &&
           sent / 2 <=
               tropic_axis_largest_share(&layer.rows, pass) * schedule->width / layer.cols.parts;
}

int64_t tropic_schedule_passes(const tropic_schedule *schedule)
{
    return tropic_ceil_div(schedule->work.rows.size, schedule->pass_rows) *
           tropic_ceil_div(schedule->work.cols.size, schedule->pass_cols);
}
