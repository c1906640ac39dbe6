/* One rank's side of a computation: its group of ranks, its memory and its first failure.
 * Closures are written once against this. One process has no table, and mpi/comm/ supplies one.
 *
 * A rank that fails must not leave the others waiting. So a failure is only noted: the rank skips
 * its local work, goes on sending and receiving, and all learn of it at the next agreement. That
 * is why functions on a communicator return no status.
 *
 * A dry communicator runs the same code with no work and no messages, and only counts the memory
 * that it is asked for. That is how estimates are made. */
#ifndef TROPIC_CORE_COMM_H
#define TROPIC_CORE_COMM_H

#include "core/call.h"
#include "core/distribution.h"

typedef struct tropic_comm tropic_comm;
typedef struct tropic_dist_product tropic_dist_product; /* see closure/dense/product.h */

typedef enum tropic_reduce_op {
    TROPIC_REDUCE_MIN,
    TROPIC_REDUCE_MAX,
    TROPIC_REDUCE_SUM
} tropic_reduce_op;

/* Pivot rows go down the grid's columns, and pivot columns along its rows. */
typedef enum tropic_dimension { TROPIC_ROWS, TROPIC_COLS } tropic_dimension;

/* Room in the context's memory for a panel that one rank sends to a line of the grid. */
typedef struct tropic_panel {
    tropic_matrix view;
    struct tropic_broadcast *broadcast; /* NULL if it stays on this rank */
} tropic_panel;

/* The functions of these names below say what each entry does. */
typedef struct tropic_comm_table {
    void (*agree)(tropic_comm *comm);
    void (*allreduce)(tropic_comm *comm, tropic_reduce_op op, int64_t count, int64_t *values);
    void (*broadcast)(tropic_comm *comm, int root, void *data, int64_t bytes);
    bool (*poll_stop)(tropic_comm *comm, bool stops);
    void (*redistribute)(tropic_comm *comm, const tropic_dist_matrix *from, const int32_t *rows,
                         const tropic_dist_matrix *to);
    void (*take_panels)(tropic_comm *comm, tropic_dimension dimension, tropic_type type,
                        int64_t capacity, int count, tropic_panel *panels);
    void (*send_panel)(tropic_comm *comm, tropic_panel *panel, tropic_context *queue, int root,
                       const tropic_matrix *source);
    tropic_matrix (*receive_panel)(tropic_comm *comm, tropic_panel *panel, tropic_context *queue);
    void (*multiply_locally)(tropic_comm *comm, tropic_context *queue,
                             const tropic_product *product);

    /* For ranks that share a device: see mpi/comm/turns.h. */
    bool (*takes_turns)(const tropic_comm *comm, double updates);
    void (*begin_turn)(tropic_comm *comm);
    void (*end_turn)(tropic_comm *comm);
} tropic_comm_table;

typedef struct tropic_group {
    const tropic_comm_table *table;
    void (*summa)(tropic_comm *comm, const tropic_dist_product *product);
    int rank, ranks;
    int rows, cols, row_step, col_step; /* place (p, q) is rank p * row_step + q * col_step */
    bool failed;                        /* all ranks know of the failure */
    bool keeps_on_device;               /* data goes between devices without the host */
} tropic_group;

#define TROPIC_SERIAL ((tropic_group){NULL, NULL, 0, 1, 1, 1, 1, 1, false, false})

/* How far a communicator's arena is filled: see core/arena.h. */
typedef struct tropic_mark {
    struct tropic_holding *top;
    double bytes[TROPIC_DEVICE + 1];
    int tags; /* of messages, given out so far */
} tropic_mark;

/* It may not be moved while it is open. */
struct tropic_comm {
    tropic_group group;
    struct tropic_network *network; /* the table's state */
    tropic_call call;
    tropic_context *context; /* never NULL */
    tropic_context host;     /* for host work, and in place of a NULL context */
    bool dry, can_wait;
    bool abandoned; /* transfers were left under way */

    tropic_status status;
    char message[TROPIC_MESSAGE_BYTES];

    tropic_mark held;
    struct tropic_holding *spare; /* see tropic_recycle */
    double spare_bytes;           /* as a dry run counts them */
    double peak_bytes[TROPIC_DEVICE + 1];
    double device_bytes; /* what was free on the device before the arena took any */
    int device_sharers;  /* ranks that compute on that device */

    /* Long set-up asks this whether to go on. It is set on all ranks or on none. */
    tropic_status (*interrupt)(void *data);
    void *interrupt_data;
};

/* A serial communicator with `threads` host threads, inside a tropic_call. */
void tropic_comm_open(tropic_comm *comm, tropic_context *context, int threads);
void tropic_comm_close(tropic_comm *comm);

/* The same with the tropic_call. The end is an agreement, whose status it returns. */
void tropic_comm_begin(tropic_comm *comm, const char *name, tropic_context *context);
tropic_status tropic_comm_end(tropic_comm *comm);

/* Waits for the caller's work on the context. Later agreements then wait for ours. */
void tropic_comm_drain(tropic_comm *comm);

static inline tropic_memory tropic_own_memory(const tropic_comm *comm)
{
    return comm->context->backend->memory;
}

static inline bool tropic_on_device(const tropic_comm *comm)
{
    return tropic_own_memory(comm) == TROPIC_DEVICE;
}

/* The context whose own memory this is. */
static inline tropic_context *tropic_owner_of(tropic_comm *comm, tropic_memory memory)
{
    return memory == TROPIC_HOST && tropic_on_device(comm) ? &comm->host : comm->context;
}

/* ---- Failures ---- */

/* Keeps the first failure with its message. */
void tropic_note(tropic_comm *comm, tropic_status status);

/* Puts words round the cause in the message of a failure. */
void tropic_reword(tropic_comm *comm, const char *before, const char *after);

/* Whether this rank is to do its local work. */
static inline bool tropic_works(const tropic_comm *comm)
{
    return comm->status == TROPIC_OK && !comm->dry;
}

#define TROPIC_DO(comm, expression)          \
    do {                                     \
        if (tropic_works(comm))              \
            tropic_note(comm, (expression)); \
    } while (0)

/* Collective. Ends all transfers and queued work, and gives every rank one status and message.
 * True if that is success. Agree after taking memory and before using it. */
bool tropic_agree(tropic_comm *comm);

/* Collective. Agrees, and if the outcome is `status`, forgets it on all ranks and returns true. */
bool tropic_recover(tropic_comm *comm, tropic_status status);

/* Collective. Asks `interrupt`, if there is one. False if the work is to end. */
bool tropic_carry_on(tropic_comm *comm);

/* Collective. Whether some rank stops. So that nobody waits, the answer may come a call later. */
bool tropic_poll_stop(tropic_comm *comm, bool stops);

/* ---- Moving data. The first four are collective, and start with an agreement. ---- */

bool tropic_allreduce(tropic_comm *comm, tropic_reduce_op op, int64_t count, int64_t *values);
bool tropic_broadcast_bytes(tropic_comm *comm, int root, void *data, int64_t bytes);

/* The reduction of one value, or that value after a failure. */
int64_t tropic_reduced(tropic_comm *comm, tropic_reduce_op op, int64_t value);

/* Row i of `to` becomes row rows[i] of `from`, or row i if `rows` is NULL. Any memories. */
void tropic_redistribute(tropic_comm *comm, const tropic_dist_matrix *from, const int32_t *rows,
                         const tropic_dist_matrix *to);

/* Room for one or two panels of `capacity` elements, for a line of the grid or for this rank alone.
 * Each is sent only after the one before has been received. */
void tropic_take_panels(tropic_comm *comm, tropic_dimension dimension, tropic_type type,
                        int64_t capacity, int count, tropic_panel *panels);
void tropic_take_local_panels(tropic_comm *comm, tropic_type type, int64_t capacity, int count,
                              tropic_panel *panels);

/* Starts a panel on its way from number `root` of the line, which gives the elements as `source`,
 * after the work on `queue`. The others give a view for its shape alone. */
void tropic_send_panel(tropic_comm *comm, tropic_panel *panel, tropic_context *queue, int root,
                       const tropic_matrix *source);

/* The panel, with contiguous rows, for later work on `queue`. */
tropic_matrix tropic_receive_panel(tropic_comm *comm, tropic_panel *panel, tropic_context *queue);

/* A local product, perhaps empty, during which panels keep moving. */
void tropic_multiply_locally(tropic_comm *comm, tropic_context *queue,
                             const tropic_product *product);

/* A local copy between any memories. It is done on return, unless both views are on the device. */
void tropic_move(tropic_comm *comm, tropic_context *queue, tropic_matrix from, tropic_matrix to);

#endif
