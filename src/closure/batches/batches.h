/* Closures of a batch of dense matrices. */
#ifndef TROPIC_CLOSURE_BATCHES_BATCHES_H
#define TROPIC_CLOSURE_BATCHES_BATCHES_H

#include "core/comm.h"

/* tropic_closure for a batch other than 1, with its checks, on a serial communicator. */
void tropic_close_batch(tropic_comm *comm, tropic_semiring semiring, const tropic_matrix *matrices,
                        const tropic_closure_options *options);

#endif
