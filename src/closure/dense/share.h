/* Local operations on a rank's share of a dense matrix, in either memory. */
#ifndef TROPIC_CLOSURE_DENSE_SHARE_H
#define TROPIC_CLOSURE_DENSE_SHARE_H

#include "closure/algebra.h"
#include "core/arena.h"

/* It is empty after a failure. */
tropic_entry_range tropic_scan(tropic_comm *comm, tropic_semiring semiring,
                               const tropic_matrix *share);

void tropic_fill(tropic_comm *comm, tropic_scalar value, tropic_matrix view);

/* Sets the entries of a matrix's diagonal that lie in `window`, of which `local` is `part`'s. */
void tropic_fill_diagonal(tropic_comm *comm, const tropic_distribution *distribution,
                          tropic_part part, tropic_window window, tropic_scalar value,
                          tropic_matrix local);

static inline tropic_part tropic_my_part(const tropic_comm *comm, const tropic_dist_matrix *matrix)
{
    return tropic_distribution_part(&matrix->distribution, comm->group.rank);
}

static inline tropic_dist_matrix
tropic_dist_rows(const tropic_comm *comm, const tropic_dist_matrix *matrix, tropic_range rows)
{
    return tropic_dist_window(
        matrix, comm->group.rank,
        (tropic_window){rows.first, 0, rows.count, matrix->distribution.cols.size});
}

/* A band of a matrix's rows, spread over the ranks as whole rows, and the row numbers of this
 * rank's. One process has the band where it lies; others get uninitialised room, on the host unless
 * the transport keeps data on devices. */
tropic_dist_matrix tropic_take_whole_rows(tropic_comm *comm, const tropic_dist_matrix *band);
int32_t *tropic_take_row_numbers(tropic_comm *comm, const tropic_dist_matrix *rows, int64_t first);

#endif
