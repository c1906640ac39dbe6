/* A cluster for the library's real distributed code. SimGrid runs all ranks in one process, moves
 * their messages over a network with contention, and keeps the time. No element is computed. */
#ifndef TROPIC_BENCH_SIMULATION_H
#define TROPIC_BENCH_SIMULATION_H

#include "core/collectives.h"

#include <mpi.h>
#include <simgrid/actor.h>
#include <simgrid/engine.h>
#include <simgrid/semaphore.h>

typedef struct cluster_settings {
    int node_ranks;
    double bandwidth, latency; /* of a rank's link; of a message across the whole network */
    double cpu_rate;           /* updates a second, or 0 for GPUs */
} cluster_settings;

extern cluster_settings cluster;

enum { MOST_REQUESTS = 256 };

/* A rank's host thread. It is its actor's data, since all ranks share the globals. */
typedef struct host {
    int rank;
    const char *running_call;
    double busy_until; /* launches take its time, which it sleeps off only when it waits */

    /* What it has polled in vain since it last yielded. */
    double next_event;
    bool awaits_wire, sleeps;
    int request_count;
    MPI_Request *requests[MOST_REQUESTS];
    struct meeting *awaited;
    double last_progress;
    sg_sem_t alarm;

    struct meeting *meeting; /* its allreduce under way, whose result goes here: */
    void *result;
    MPI_Request *request;
} host;

void host_begin(host *self, int rank);

static inline host *this_host(void)
{
    return sg_actor_self_get_data();
}

double host_now(void);

/* Returns when the work has been issued. */
double host_launch(double seconds);

/* Sleeps until the time, which may be infinite, or until another actor calls host_wake. */
void host_sleep_until(host *self, double time);
void host_wake(host *self);

/* A simulated H100, or a CPU if the cluster has those. */
tropic_context *device_create(void);

/* Runs the function on the queue's own actor, in the queue's order. */
void device_enqueue(tropic_context *context, void (*run)(void *), void *argument);

extern const tropic_collectives simulated_collectives;

void *zeros(size_t bytes);

#endif
