/* Tasks that can fail, on threads. */
#ifndef TROPIC_CLOSURE_WORKERS_H
#define TROPIC_CLOSURE_WORKERS_H

#include "core/comm.h"

/* `alone` is a serial communicator on one CPU thread. No two tasks at once share a worker. */
typedef void tropic_worker_task(tropic_comm *alone, const void *job, int64_t task, int worker);

/* Local. Notes the failure of the lowest task that has one. Later tasks may be left out. */
void tropic_run_workers(tropic_comm *comm, int workers, int64_t count, tropic_worker_task *task,
                        const void *job);

#endif
