/* Transfers between the devices of several ranks, ordered on their queues. On CUDA this is NCCL.
 *
 * No entry but `close` waits for another rank. Queued transfers do, so a rank that gives up tells
 * the others by other means, and they abort. */
#ifndef TROPIC_CORE_COLLECTIVES_H
#define TROPIC_CORE_COLLECTIVES_H

#include "core/backend.h"

/* Some ranks, numbered from 0, each with a device of its own. */
typedef struct tropic_clique tropic_clique;

typedef struct tropic_clique_id {
    char bytes[128];
} tropic_clique_id;

typedef enum tropic_collective_kind {
    TROPIC_SEND,
    TROPIC_RECEIVE,
    /* All of the clique takes part in these, in place. Their peer is the root. */
    TROPIC_BROADCAST,
    TROPIC_REDUCE_TO_MIN,
    TROPIC_REDUCE_TO_MAX
} tropic_collective_kind;

typedef struct tropic_collective {
    tropic_collective_kind kind;
    void *data;    /* in device memory */
    int64_t bytes; /* not 0 */
    int peer;
    tropic_type type; /* for reductions, which take f32, f64, i32, i64 and bool */
} tropic_collective;

struct tropic_collectives {
    /* Comes first. TROPIC_UNSUPPORTED, with the cause, if the context cannot have cliques. */
    tropic_status (*load)(tropic_context *context);

    /* One rank makes an id, and all open the clique with it. Close it even after a failure, unless
     * it is still NULL. */
    tropic_status (*make_id)(tropic_clique_id *id);
    tropic_status (*open)(tropic_context *queue, const tropic_clique_id *id, int rank, int ranks,
                          tropic_clique **clique);

    /* Whether `open` or `end_group` is through; until then the clique and its queue take nothing
     * more. It also reports the failures of queued transfers. */
    tropic_status (*test)(tropic_clique *clique, bool *ready);

    /* What is posted between these two runs together, after the queue's earlier work. All ranks
     * post in one order. A group that has begun must end, whatever `post` says. */
    void (*begin_group)(void);
    tropic_status (*post)(tropic_clique *clique, tropic_context *queue,
                          const tropic_collective *collective);
    tropic_status (*end_group)(void);

    /* Ends all of a rank's cliques at once, inside a call or not, and skips NULLs. With `aborts`
     * it waits for no rank, and queued transfers end unfinished. */
    void (*close)(int count, tropic_clique *const *cliques, bool aborts);
};

#endif
