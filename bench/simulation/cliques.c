/* A model of NCCL on SimGrid's network. A group starts when all its ranks have come. Broadcasts and
 * reductions go round a ring, as one flow over each link, and then the last chunk goes round. */
#include "simulation.h"

#include <math.h>
#include <simgrid/barrier.h>
#include <simgrid/comm.h>
#include <simgrid/mailbox.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CHUNK_BYTES = 512 << 10 };

/* A communicator that does not block starts a thread for each group. */
#define GROUP_SECONDS 50e-6

typedef struct ring {
    sg_bar_t barrier;
} ring;

struct tropic_clique {
    ring *shared;
    int rank, ranks;
};

typedef struct group {
    tropic_clique *clique;
    tropic_context *queue;
    int count, capacity;
    tropic_collective *members;
} group;

/* No other rank runs between the start of a group and its end. */
static group *forming;

static tropic_status load(tropic_context *context)
{
    (void)context;
    return TROPIC_OK;
}

static tropic_status make_id(tropic_clique_id *id)
{
    const ring *made = zeros(sizeof *made);
    memcpy(id->bytes, (const void *)&made, sizeof(void *));
    return TROPIC_OK;
}

static tropic_status open_clique(tropic_context *queue, const tropic_clique_id *id, int rank,
                                 int ranks, tropic_clique **clique)
{
    (void)queue;
    ring *shared;
    memcpy((void *)&shared, id->bytes, sizeof(void *));
    if (!shared->barrier)
        shared->barrier = sg_barrier_init((unsigned)ranks);
    *clique = zeros(sizeof **clique);
    **clique = (tropic_clique){shared, rank, ranks};
    return TROPIC_OK;
}

static tropic_status test(tropic_clique *clique, bool *ready)
{
    (void)clique;
    *ready = true;
    return TROPIC_OK;
}

static sg_mailbox_t mailbox(const tropic_clique *clique, int from, int to)
{
    char name[64];
    snprintf(name, sizeof name, "%p %d %d", (void *)clique->shared, from, to);
    return sg_mailbox_by_name(name);
}

static void exchange(const group *self)
{
    static void *nothing;
    const tropic_clique *clique = self->clique;
    sg_comm_t *flows = zeros((size_t)self->count * sizeof(sg_comm_t));
    for (int i = 0; i < self->count; i++) {
        const tropic_collective *one = &self->members[i];
        flows[i] = one->kind == TROPIC_SEND
                       ? sg_mailbox_put_async(mailbox(clique, clique->rank, one->peer),
                                              clique->shared, (long)one->bytes)
                       : sg_mailbox_get_async(mailbox(clique, one->peer, clique->rank), &nothing);
    }
    for (int i = 0; i < self->count; i++)
        sg_comm_wait(flows[i]);
    free((void *)flows);
}

/* A broadcast skips the link into its root, and a reduction the link out of it. */
static void go_round(const group *self)
{
    const tropic_clique *clique = self->clique;
    const int me = clique->rank, ranks = clique->ranks, next = (me + 1) % ranks;
    int64_t bytes = 0, largest = 0;
    for (const tropic_collective *one = self->members; one < self->members + self->count; one++) {
        bytes += one->peer == (one->kind == TROPIC_BROADCAST ? next : me) ? 0 : one->bytes;
        largest = one->bytes > largest ? one->bytes : largest;
    }
    sg_barrier_wait(clique->shared->barrier);
    sg_comm_t flow = sg_mailbox_put_async(mailbox(clique, me, next), clique->shared, (long)bytes);
    sg_mailbox_get(mailbox(clique, (me + ranks - 1) % ranks, me));
    sg_comm_wait(flow);
    sg_barrier_wait(clique->shared->barrier);
    const double hop = cluster.latency + fmin((double)largest, CHUNK_BYTES) / cluster.bandwidth;
    if (ranks > 2)
        sg_actor_sleep_for((ranks - 2) * hop);
}

static void run(void *argument)
{
    group *self = argument;
    const tropic_collective_kind kind = self->members[0].kind;
    (kind == TROPIC_SEND || kind == TROPIC_RECEIVE ? exchange : go_round)(self);
    free(self->members);
    free(self);
}

static void begin_group(void)
{
    forming = zeros(sizeof *forming);
}

static tropic_status post(tropic_clique *clique, tropic_context *queue,
                          const tropic_collective *collective)
{
    if (forming->count == forming->capacity) {
        forming->capacity = 2 * forming->capacity + 8;
        forming->members =
            reallocarray(forming->members, (size_t)forming->capacity, sizeof *collective);
    }
    if (!forming->members)
        abort();
    forming->clique = clique;
    forming->queue = queue;
    forming->members[forming->count++] = *collective;
    return TROPIC_OK;
}

static tropic_status end_group(void)
{
    group *formed = forming;
    host_launch(GROUP_SECONDS);
    if (formed->count)
        device_enqueue(formed->queue, run, formed);
    else
        free(formed);
    return TROPIC_OK;
}

static void close_cliques(int count, tropic_clique *const *cliques, bool aborts)
{
    (void)aborts;
    for (int i = 0; i < count; i++)
        free(cliques[i]);
}

const tropic_collectives simulated_collectives = {load,        make_id, open_clique, test,
                                                  begin_group, post,    end_group,   close_cliques};
