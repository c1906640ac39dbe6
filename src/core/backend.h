/* The table that each back end fills, and against which each algorithm is written once.
 *
 * Entries get checked arguments, inside a tropic_call. A context is one in-order queue: the CPU
 * finishes each entry before it returns, and CUDA only queues it unless the entry says otherwise.
 */
#ifndef TROPIC_CORE_BACKEND_H
#define TROPIC_CORE_BACKEND_H

#include "core/semiring.h"

#ifdef __cplusplus
extern "C" {
#endif

/* All views have C's batch. C is not empty, though k may be 0. Absent views have NULL data. */
typedef struct tropic_product {
    tropic_semiring semiring;
    bool accumulate, merge_witness;
    int32_t witness_offset;
    tropic_prune prune;
    tropic_matrix a, b, c, witness;
    tropic_matrix a_counts, b_counts, c_counts;
} tropic_product;

/* C = A B for a sparse A, with no counts. Of `product.a` only the shape and type are set. A's
 * offsets and indices have not been checked. */
typedef struct tropic_sparse_product {
    tropic_product product;
    tropic_sparse_matrix a;
} tropic_sparse_product;

/* All views have one batch. At least one gradient is present and not empty; grad_c may be empty. */
typedef struct tropic_gradient {
    tropic_semiring semiring;
    bool accumulate;
    tropic_matrix a, b, witness, grad_c, grad_a, grad_b;
} tropic_gradient;

typedef enum tropic_space {
    TROPIC_SPACE_OWN,       /* the context's own kind of memory; releasing waits for its users */
    TROPIC_SPACE_TEMPORARY, /* the same, but taken and released in queue order, without waiting */
    TROPIC_SPACE_PINNED     /* host memory whose copies overlap other queues' work */
} tropic_space;

/* A point in a queue. */
typedef struct tropic_event tropic_event;

/* The kernels that only closures use: see closure/kernels.h. */
typedef struct tropic_closure_kernels tropic_closure_kernels;

/* Transfers between the devices of several ranks: see core/collectives.h. */
typedef struct tropic_collectives tropic_collectives;

typedef struct tropic_backend {
    tropic_memory memory;

    /* Bracket each public call: make the context's device current, then restore the caller's. */
    tropic_status (*enter)(tropic_context *context);
    void (*leave)(tropic_context *context);
    /* Releases context->state. It runs outside enter and leave. */
    void (*destroy)(tropic_context *context);
    /* Refuses a non-empty view that is certainly not in the memory that it states. */
    tropic_status (*check_memory)(tropic_context *context, const char *name,
                                  const tropic_matrix *view);
    /* Refuses a queue that cannot be waited for, such as a capturing stream. */
    tropic_status (*check_can_wait)(tropic_context *context);

    /* `bytes` may be 0, and `release` accepts NULL. */
    tropic_status (*allocate)(tropic_context *context, tropic_space space, size_t bytes,
                              void **data);
    void (*release)(tropic_context *context, tropic_space space, void *data);
    /* How much of its own kind of memory the context may still take, under the caller's cap.
     * SIZE_MAX on the CPU. */
    tropic_status (*available)(tropic_context *context, size_t *bytes);
    /* Not 0, and equal on two ranks just if they compute on one device. NULL on the CPU. */
    tropic_status (*identify)(tropic_context *context, uint64_t *device);

    /* Views of any strides in any memories, perhaps empty. Between device memory and pinned rows
     * that are contiguous it only queues; with other host memory it may wait. */
    tropic_status (*copy)(tropic_context *context, const tropic_matrix *from,
                          const tropic_matrix *to);
    /* The next two take views, perhaps empty, in the context's own memory. */
    tropic_status (*fill)(tropic_context *context, tropic_scalar value, const tropic_matrix *to);
    /* As tropic_add; the witnesses are both NULL or neither. */
    tropic_status (*add)(tropic_context *context, tropic_semiring semiring, const tropic_matrix *a,
                         const tropic_matrix *a_witness, const tropic_matrix *c,
                         const tropic_matrix *c_witness);

    /* `count` >= 1 independent products. On CUDA each view may be in either memory, and a
     * product with a host view is done when the entry returns. */
    tropic_status (*multiply)(tropic_context *context, int64_t count,
                              const tropic_product *products);
    /* In the context's own memory. An offset or index out of range is refused with C untouched,
     * or on a device skipped and left for `report_skipped`. */
    tropic_status (*multiply_sparse)(tropic_context *context, const tropic_sparse_product *sparse);
    /* After `finish`: fails once if a sparse product has skipped anything. May be NULL. */
    tropic_status (*report_skipped)(tropic_context *context);
    /* `count` >= 1 independent backward passes, in the context's own memory. */
    tropic_status (*backward)(tropic_context *context, int64_t count,
                              const tropic_gradient *gradients);

    /* Waits until the queue is empty. */
    tropic_status (*finish)(tropic_context *context);
    /* A second queue on the same device, with a workspace of its own and a higher priority. Use it
     * inside calls on `context`, with no enter of its own, and end it by tropic_context_destroy. */
    tropic_status (*create_queue)(tropic_context *context, tropic_context **queue);
    /* An event that was never recorded counts as reached. `destroy_event` accepts NULL. */
    tropic_status (*create_event)(tropic_context *context, tropic_event **event);
    void (*destroy_event)(tropic_context *context, tropic_event *event);
    tropic_status (*record_event)(tropic_context *context, tropic_event *event);
    /* Holds back the queue's later work until the event is reached. */
    tropic_status (*queue_after)(tropic_context *context, tropic_event *event);
    /* Asks from the host, at once or after waiting for the event. */
    tropic_status (*test_event)(tropic_context *context, tropic_event *event, bool wait,
                                bool *reached);

    const tropic_closure_kernels *closure;
    const tropic_collectives *collectives; /* may be NULL */
} tropic_backend;

struct tropic_context {
    const tropic_backend *backend;
    int threads; /* for host work, on either kind; 0 means OpenMP's default */
    void *state; /* the back end's. The CPU's starts as NULL and is made on demand. */
};

extern const tropic_backend tropic_cpu_backend;

/* A CPU context by value. End it with tropic_cpu_backend.destroy. */
static inline tropic_context tropic_cpu_context(int threads)
{
    const tropic_context context = {&tropic_cpu_backend, threads, NULL};
    return context;
}

#ifdef __cplusplus
}
#endif

#endif
