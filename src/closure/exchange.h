/* How the processes that share a dense matrix talk to each other. One process has a solo exchange;
 * mpi/closure has one for a grid. Every process makes the same calls in the same order.
 *
 * A process that fails must not leave the others waiting. So between `open` and `close` a failure
 * is only noted in `status`: the process stops computing, but goes on sending and receiving. */
#ifndef TROPIC_CLOSURE_EXCHANGE_H
#define TROPIC_CLOSURE_EXCHANGE_H

#include "closure/edges.h"

typedef enum tropic_dimension { TROPIC_ROWS, TROPIC_COLS } tropic_dimension;
typedef enum tropic_reduction { TROPIC_LEAST, TROPIC_MOST, TROPIC_TOTAL } tropic_reduction;

/* Looking ahead keeps two panels of rows and two of columns under way. */
enum { TROPIC_SLOTS = 2 };

/* Consecutive rows, or columns. */
typedef struct tropic_span {
    int64_t first, count;
} tropic_span;

typedef struct tropic_exchange tropic_exchange;

typedef struct tropic_exchange_table {
    /* How many of the rows or columns below `index` this process holds, and the reverse. */
    int64_t (*held_before)(const tropic_exchange *self, tropic_dimension dimension, int64_t index);
    int64_t (*global_index)(const tropic_exchange *self, tropic_dimension dimension, int64_t local);
    /* Where the rows and columns from `index` first change hands. */
    int64_t (*run_end)(const tropic_exchange *self, int64_t index);

    /* Gives all processes one status and message, and if that is success, combines the values. */
    tropic_status (*combine)(tropic_exchange *self, tropic_status status,
                             tropic_reduction reduction, int64_t count, int64_t *values);

    /* Takes room in the context's memory for `slots` panels of each dimension, of capacity[]
     * elements. `close` always follows, and returns one status on all processes. */
    void (*open)(tropic_exchange *self, tropic_context *context, tropic_type type, int slots,
                 const int64_t capacity[2]);
    tropic_status (*close)(tropic_exchange *self);
    /* Starts a panel of the rows or columns from `first` on its way. Those who hold them give them
     * as `source`, after the work on `queue`; the others give a view for its shape alone. */
    void (*send)(tropic_exchange *self, tropic_context *queue, int slot, tropic_dimension dimension,
                 int64_t first, const tropic_matrix *source);
    /* The panel, with contiguous rows, for later work on `queue`. */
    tropic_matrix (*receive)(tropic_exchange *self, tropic_context *queue, int slot,
                             tropic_dimension dimension);
    /* A local product, perhaps empty, during which panels keep moving. */
    void (*multiply)(tropic_exchange *self, tropic_context *queue, const tropic_product *product);
    /* Whether to halt. So that nobody waits, a wish may take effect only at the next vote. */
    bool (*vote)(tropic_exchange *self, bool wishes_to_halt);

    /* Processes that hold parts of the same `rows` rows share them out as whole rows. */
    tropic_span (*whole_rows)(const tropic_exchange *self, int64_t rows);
    /* Moves elements from `parts`, in any memory, to `whole`, on the host; or `back` again. */
    tropic_status (*trade_rows)(tropic_exchange *self, tropic_context *context,
                                const tropic_matrix *parts, const tropic_matrix *whole, bool back);
    /* Gives every process the edges of all. */
    tropic_status (*pool_edges)(tropic_exchange *self, tropic_type type, tropic_edge_array *edges);
    /* C = A B, where B is the shared matrix of which this process holds `share`, and A and C are
     * its own, perhaps with no rows. All are in the context's memory, as for multiply_sparse. */
    tropic_status (*multiply_sparse)(tropic_exchange *self, tropic_context *context,
                                     tropic_semiring semiring, const tropic_matrix *a,
                                     const tropic_matrix *share, const tropic_matrix *c);
} tropic_exchange_table;

struct tropic_exchange {
    const tropic_exchange_table *table;
    tropic_status status;
};

/* Local work, which a process that has failed leaves out. */
#define TROPIC_UNLESS_FAILED(exchange, expression) \
    do {                                           \
        if ((exchange)->status == TROPIC_OK)       \
            (exchange)->status = (expression);     \
    } while (0)

static inline tropic_status tropic_agree(tropic_exchange *exchange, tropic_status status)
{
    return exchange->table->combine(exchange, status, TROPIC_MOST, 0, NULL);
}

/* This process's part of `count` rows or columns from `first`, in its own numbering. */
static inline tropic_span tropic_held(const tropic_exchange *exchange, tropic_dimension dimension,
                                      int64_t first, int64_t count)
{
    const int64_t before = exchange->table->held_before(exchange, dimension, first);
    return (tropic_span){before,
                         exchange->table->held_before(exchange, dimension, first + count) - before};
}

typedef struct tropic_solo {
    tropic_exchange exchange;
    tropic_context *context;
    tropic_matrix panels[TROPIC_SLOTS][2];
} tropic_solo;

tropic_solo tropic_solo_exchange(void);

/* Copies between any memories. It is done on return, unless both views are on the device. */
tropic_status tropic_move(tropic_context *context, tropic_matrix from, tropic_matrix to);

#endif
