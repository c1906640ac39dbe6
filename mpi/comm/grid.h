/* The grid, and its small blocking collectives. */
#ifndef TROPIC_MPI_GRID_H
#define TROPIC_MPI_GRID_H

#include "core/error.h"

#include <stdbool.h>
#include <tropic/mpi.h>

enum { TROPIC_MPI_DEFAULT_MESSAGE_BYTES = 4 << 20 };

/* The highest tags that every MPI allows; those of other transfers count up from 0. */
enum { TROPIC_TURN_TAG = 32765, TROPIC_CLIQUE_ID_TAG, TROPIC_NOTICE_TAG };

/* The ranks first + i * step for i below `count`, of which this rank is number `me`. */
typedef struct tropic_line {
    int first, step, count, me;
} tropic_line;

/* What the cost model's probe has found, and for which problem: see mpi/summa/probe.c. */
typedef struct tropic_measurements {
    int64_t link_key, kernel_key; /* 0: nothing yet */
    double update_rate, bandwidth, latency;
} tropic_measurements;

struct tropic_mpi_grid {
    tropic_mpi_grid_info info;
    MPI_Comm comm, node_comm;  /* our duplicate, which returns errors, and this node's part of it */
    uint64_t *node_values;     /* room for two from each of the node's ranks */
    int row_step, col_step;    /* place (p, q) is rank p * row_step + q * col_step */
    int message_bytes;         /* longer transfers are cut into messages of this size */
    double least_turn_updates; /* see turns.h */
    int64_t plans_made;
    int callers_rank;               /* for messages, since placing by node changes info.rank */
    int *node_of;                   /* for each rank, a number that all of its node's share */
    struct tropic_cliques *cliques; /* NULL until NCCL is used */
    tropic_measurements measured;
    bool broken; /* MPI has failed for good, so nothing more may wait for it */
};

/* Collective. Fills the part of grid->info that concerns the node. */
tropic_status tropic_mpi_explore_node(tropic_mpi_grid *grid);

/* Sets this rank's row and column from its rank. */
void tropic_mpi_take_place(tropic_mpi_grid *grid);

/* Whether the MPI library says that it takes device memory. */
bool tropic_mpi_knows_cuda(void);

/* Turns the return code of the MPI function `what` into a status and a message. */
tropic_status tropic_mpi_status(int code, const char *what);

#define TROPIC_MPI_CALL(function, ...) tropic_mpi_status(function(__VA_ARGS__), #function)

/* The arguments of a call that must be equal on all ranks. Start from {0}. */
enum { TROPIC_SIGNATURE_ITEMS = 48 };
typedef struct tropic_signature {
    int count;
    struct {
        const char *owner, *name;
        int64_t value;
        bool opaque; /* a digest, which means nothing to the reader of a message */
    } items[TROPIC_SIGNATURE_ITEMS];
} tropic_signature;

/* A message calls the item "owner.name", or "name" if the owner is NULL. */
void tropic_sign(tropic_signature *signature, const char *owner, const char *name, int64_t value);
void tropic_sign_bytes(tropic_signature *signature, const char *name, const void *data,
                       size_t bytes);

/* Collective: tropic_mpi_agree, and if no rank has failed, a check that all are in the same call
 * with one signature (NULL: none). A rank that has failed may have any. */
tropic_status tropic_mpi_agree_on(tropic_mpi_grid *grid, tropic_status status,
                                  const tropic_signature *signature);

/* Collective, with no agreement of their own: use core/comm.h where a rank may have failed. */
tropic_status tropic_mpi_allreduce(tropic_mpi_grid *grid, MPI_Op op, int count, int64_t *values);
tropic_status tropic_mpi_broadcast(tropic_mpi_grid *grid, int root, void *data, int bytes);

/* Some of a node's ranks, and this rank's neighbours in a ring of them. */
typedef struct tropic_sharers {
    int count, previous, next;
    bool is_first;
} tropic_sharers;

/* Collective. Those that give this rank's value. */
tropic_status tropic_mpi_find_on_node(tropic_mpi_grid *grid, uint64_t value, tropic_sharers *found);

/* The rows of the squarest grid of `ranks`, which has no more rows than columns. */
int tropic_squarest_rows(int ranks);

#endif
