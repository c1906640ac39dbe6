#include "mpi/closure/checkpoint/summary.h"

#include "core/arithmetic.h"

#include <math.h>

static void merge(tropic_summary *total, const tropic_summary *part)
{
    total->reachable += part->reachable;
    if (part->finite == 0)
        return;
    const tropic_summary *old = total->finite ? total : part;
    total->whole_min = tropic_min(old->whole_min, part->whole_min);
    total->whole_max = tropic_max(old->whole_max, part->whole_max);
    total->real_min = fmin(old->real_min, part->real_min);
    total->real_max = fmax(old->real_max, part->real_max);
    total->finite += part->finite;
    total->whole_sum += part->whole_sum;
    total->real_sum += part->real_sum;
}

void tropic_summarise(bool real, const tropic_tally *tallies, int64_t count, tropic_summary *total)
{
    for (const tropic_tally *row = tallies; row < tallies + count; row++) {
        tropic_summary part = {.reachable = row->reached, .finite = row->finite};
        if (real) {
            part.real_sum = tropic_real_sum(row);
            part.real_min = row->least.real;
            part.real_max = row->most.real;
        } else {
            part.whole_sum = tropic_whole_sum(row);
            part.whole_min = row->least.whole;
            part.whole_max = row->most.whole;
        }
        merge(total, &part);
    }
}

/* Each rank fills its own place among zeros, so a sum of words gathers them. */
void tropic_merge_summaries(tropic_comm *comm, const tropic_summary *part, tropic_summary *total)
{
    const tropic_mark mark = comm->held;
    const int ranks = comm->group.ranks;
    tropic_summary *parts = tropic_take_array(comm, ranks, sizeof *parts);
    if (parts)
        parts[comm->group.rank] = *part;
    if (tropic_allreduce(comm, TROPIC_REDUCE_SUM,
                         ranks * (int64_t)(sizeof *parts / sizeof(int64_t)), (int64_t *)parts))
        for (int rank = 0; parts && rank < ranks; rank++)
            merge(total, &parts[rank]);
    tropic_release(comm, mark);
}
