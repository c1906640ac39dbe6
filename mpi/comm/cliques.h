/* A grid's cliques (core/collectives.h): one for all its ranks, and one for each kind of line.
 *
 * Every rank issues their collectives in one order, on the one queue network->wire, so several
 * cliques cannot deadlock. No other queue waits for a collective before the host has seen it end,
 * and the host waits only by polling. So a rank that fails can send a notice through MPI, on which
 * the others abort. All then go on to the next agreement with no more transfers. */
#ifndef TROPIC_MPI_CLIQUES_H
#define TROPIC_MPI_CLIQUES_H

#include "core/collectives.h"
#include "mpi/comm/progress.h"

/* Local. Gives the call its queue, and asks for the clique of all ranks. */
void tropic_cliques_use(tropic_comm *comm);

/* All ranks ask for the same kinds of line in one order. The next agreement opens the cliques. */
void tropic_cliques_ask(tropic_comm *comm, tropic_line line);

/* Collective, after an agreement. True if it has tried to open some, and so needs another. */
bool tropic_cliques_settle(tropic_comm *comm);

/* Collective. */
void tropic_cliques_destroy(tropic_mpi_grid *grid);

static inline tropic_line tropic_mpi_whole_line(const tropic_comm *comm)
{
    return (tropic_line){0, 1, comm->group.ranks, comm->group.rank};
}

/* A group of collectives on a line's clique. That is NULL, and nothing is done, after an abort. */
tropic_clique *tropic_group_begin(tropic_comm *comm, tropic_line line);
void tropic_group_post(tropic_comm *comm, tropic_clique *clique, tropic_collective collective);
void tropic_group_end(tropic_comm *comm, tropic_clique *clique);

/* Whether an event on the wire is reached, or all is aborted. */
bool tropic_cliques_reached(tropic_comm *comm, tropic_event *event);

#endif
