#include "closure/workers.h"

#include "cpu/team.h"

#include <string.h>

typedef struct failure {
    int64_t task;
    tropic_status status;
    char message[TROPIC_MESSAGE_BYTES];
} failure;

typedef struct team_job {
    tropic_worker_task *task;
    const void *job;
    failure *first;
} team_job;

static void run_task(const void *argument, int64_t task, int worker)
{
    const team_job *self = argument;
    if (__atomic_load_n(&self->first->task, __ATOMIC_RELAXED) < task)
        return;
    tropic_context one_thread = tropic_cpu_context(1);
    tropic_comm alone;
    tropic_comm_begin(&alone, NULL, &one_thread);
    self->task(&alone, self->job, task, worker);
    const tropic_status status = tropic_comm_end(&alone);
    tropic_cpu_backend.destroy(&one_thread);
    if (status == TROPIC_OK)
        return;
#pragma omp critical(tropic_workers)
    if (task < self->first->task) {
        __atomic_store_n(&self->first->task, task, __ATOMIC_RELAXED);
        self->first->status = status;
        memcpy(self->first->message, alone.message, sizeof alone.message);
    }
}

void tropic_run_workers(tropic_comm *comm, int workers, int64_t count, tropic_worker_task *task,
                        const void *job)
{
    failure first = {.task = count};
    if (tropic_works(comm))
        tropic_team_run(workers, count, run_task, &(team_job){task, job, &first});
    if (first.task < count)
        tropic_note(comm, TROPIC_FAIL(first.status, "%s", first.message));
}
