/* A halo exchange: each rank receives the rows that it needs of a matrix in row blocks. */
#ifndef TROPIC_MPI_SPARSE_HALO_H
#define TROPIC_MPI_SPARSE_HALO_H

#include "mpi/comm/message.h"

/* It lives in a communicator's arena, and may not be moved while an exchange is under way. */
typedef struct tropic_halo {
    tropic_mpi_transfer transfer;
    tropic_matrix needed; /* the rows that this rank asked for, its own included, in order */
    tropic_matrix packed; /* the rows that others asked for, by rank */
    int64_t *packed_rows; /* their local numbers */
    int64_t *kept_rows;   /* likewise for this rank's own, which start at row `first_kept` */
    int64_t first_kept, kept;
    tropic_message *messages;
    int message_count;
} tropic_halo;

/* Collective. Rank r owns the rows from starts[r] up to starts[r + 1], and this rank needs the
 * `count` ascending `rows`. An agreement must follow. */
void tropic_halo_init(tropic_comm *comm, tropic_halo *halo, const int64_t *starts,
                      const int64_t *rows, int64_t count, tropic_type type, int64_t cols);

/* Collective. Starts an exchange of `own` rows, which the next agreement completes. A rank that has
 * failed takes part too, and does not read `own`. */
void tropic_halo_start(tropic_comm *comm, tropic_halo *halo, const tropic_matrix *own);

#endif
