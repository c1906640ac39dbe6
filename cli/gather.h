/* Whole rows out of a block-cyclic matrix. */
#ifndef TROPIC_CLI_GATHER_H
#define TROPIC_CLI_GATHER_H

#include "sources.h"

/* Rows `first` to `first + count - 1` of the result: `share` for each rank, until none are left. */
typedef struct turn {
    int64_t first, count, share;
} turn;

/* Collective. Fills `rows` with this rank's share. Both matrices are in host memory. */
outcome gather_rows(const tropic_mpi_matrix *matrix, const source_list *sources, turn taken,
                    const tropic_matrix *rows);

#endif
