/* Ranks that share a device take turns at long products, by passing a token round. Otherwise the
 * driver preempts their kernels every few milliseconds, which costs a tenth of the device. */
#ifndef TROPIC_MPI_TURNS_H
#define TROPIC_MPI_TURNS_H

#include "mpi/comm/progress.h"

/* About 4 ms, which is long beside the token's way. */
#define TROPIC_LEAST_TURN_UPDATES 6e10

typedef struct tropic_turns tropic_turns;

/* The first gives NULL on a CPU. The second follows an agreement. */
tropic_turns *tropic_turns_take(tropic_comm *comm);
void tropic_turns_join(tropic_comm *comm, tropic_turns *self, const tropic_sharers *sharers);

/* Whether products of so many updates take turns. All ranks must give the same figure. */
bool tropic_takes_turns(const tropic_comm *comm, double updates);

/* If so, all ranks take equally many. A turn ends with the work then on the context's queue. */
void tropic_turn_begin(tropic_comm *comm);
void tropic_turn_end(tropic_comm *comm);

#endif
