/* Measures the machine for the cost model, in some tens of milliseconds. */
#ifndef TROPIC_MPI_PROBE_H
#define TROPIC_MPI_PROBE_H

#include "mpi/summa/schedule.h"

/* A product that the model expects to take this long pays for the probe. */
#define TROPIC_PROBE_PAYS_FROM_SECONDS 2.0

/* Collective. Sets the rates among the problem's options that are 0, equally on all ranks. The grid
 * remembers them. Without memory for the probe they stay 0. */
void tropic_probe_machine(tropic_comm *comm, tropic_semiring semiring, tropic_problem *problem);

#endif
