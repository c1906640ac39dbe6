/* The grid, and how its ranks come to one outcome. */
#ifndef TROPIC_MPI_GRID_H
#define TROPIC_MPI_GRID_H

#include "core/error.h"

#include <stdbool.h>
#include <tropic/mpi.h>

enum { TROPIC_MPI_DEFAULT_MESSAGE_BYTES = 4 << 20 };

struct tropic_mpi_grid {
    tropic_mpi_grid_info info;
    MPI_Comm comm;          /* our duplicate, which returns errors, as do the next two */
    MPI_Comm row_comm;      /* this rank's grid row, ranked by column */
    MPI_Comm col_comm;      /* this rank's grid column, ranked by row */
    int row_step, col_step; /* place (p, q) is rank p * row_step + q * col_step */
    int message_bytes;      /* longer transfers are cut into messages of this size */
    int64_t plans_made;
    bool broken; /* MPI has failed for good, so nothing more may wait for it */
};

/* Collective. Fills the part of grid->info that concerns the node. */
tropic_status tropic_mpi_survey_node(tropic_mpi_grid *grid);

/* Turns the return code of the MPI function `what` into a status and a message. */
tropic_status tropic_mpi_status(int code, const char *what);

#define TROPIC_MPI_CALL(function, ...) tropic_mpi_status(function(__VA_ARGS__), #function)

/* Values that must be equal on all ranks. Start from {0}. */
enum { TROPIC_MPI_MAX_TERMS = 48 };
typedef struct tropic_mpi_terms {
    int count;
    struct {
        const char *owner, *name;
        int64_t value;
        bool opaque; /* a digest, which means nothing to the reader of a message */
    } items[TROPIC_MPI_MAX_TERMS];
} tropic_mpi_terms;

/* A message calls the term "owner.name", or "name" if the owner is NULL. */
void tropic_mpi_term(tropic_mpi_terms *terms, const char *owner, const char *name, int64_t value);
void tropic_mpi_term_bytes(tropic_mpi_terms *terms, const char *name, const void *data,
                           size_t bytes);

/* Collective: tropic_mpi_agree, and if no rank has failed, a check that all are in the same call
 * with equal terms (NULL: none). A rank that has failed may have any terms. */
tropic_status tropic_mpi_agree_on(tropic_mpi_grid *grid, tropic_status status,
                                  const tropic_mpi_terms *terms);

/* Collective. Leaves in each value the largest that any rank has, or the sum of all. */
tropic_status tropic_mpi_maximum(tropic_mpi_grid *grid, int count, int64_t *values);
tropic_status tropic_mpi_sum(tropic_mpi_grid *grid, int count, int64_t *values);

/* Collective. Copies a few bytes from `root` to all. */
tropic_status tropic_mpi_tell(tropic_mpi_grid *grid, int root, void *data, int bytes);

#endif
