/* The computing calls. Each takes a context, a semiring, an integer and its arrays, outputs first,
 * and runs without the interpreter's lock. */
#include "native.h"

typedef struct request {
    tropic_context *context;
    tropic_semiring semiring;
    long long number;
    PyThreadState *thread;
    const tropic_matrix *view[MAX_OPERANDS];
} request;

static PyObject *run(PyObject *arguments, int count, int outputs, tropic_status (*work)(request *))
{
    request call = {0};
    PyObject *object[MAX_OPERANDS] = {Py_None, Py_None, Py_None, Py_None,
                                      Py_None, Py_None, Py_None};
    operands all;
    if (!PyArg_ParseTuple(arguments, "O&O&LO|OOOOOO", native_to_context, &call.context,
                          native_to_semiring, &call.semiring, &call.number, &object[0], &object[1],
                          &object[2], &object[3], &object[4], &object[5], &object[6]) ||
        !operands_borrow(&all, object, count, outputs))
        return NULL;
    tropic_status status = TROPIC_OK;
    call.thread = PyEval_SaveThread();
    for (int64_t piece = 0; piece < operands_pieces(&all) && status == TROPIC_OK; piece++) {
        tropic_matrix views[MAX_OPERANDS];
        operands_piece(&all, piece, views, call.view);
        status = work(&call);
    }
    PyEval_RestoreThread(call.thread);
    operands_release(&all);
    if (PyErr_Occurred()) /* from a signal's handler */
        return NULL;
    return native_result(status);
}

/* A product's integer is a sum of these, and of a tropic_prune times PRUNE. */
enum { ACCUMULATE = 1, SPARSE_ON_RIGHT = 2, BY_COLUMNS = 4, PRUNE = 8 };

static tropic_mode mode_of(const request *call)
{
    return call->number & ACCUMULATE ? TROPIC_ACCUMULATE : TROPIC_OVERWRITE;
}

static tropic_gemm_options options_of(const request *call, const tropic_matrix *witness)
{
    return (tropic_gemm_options){.size = sizeof(tropic_gemm_options),
                                 .witness = witness,
                                 .prune = (tropic_prune)(call->number / PRUNE)};
}

static tropic_status gemm(request *call)
{
    enum { C, WITNESS, C_COUNTS, A, B, A_COUNTS, B_COUNTS };
    tropic_gemm_options options = options_of(call, call->view[WITNESS]);
    options.a_counts = call->view[A_COUNTS];
    options.b_counts = call->view[B_COUNTS];
    options.c_counts = call->view[C_COUNTS];
    return native_gemm_in_slices(&call->thread, call->context, call->semiring, call->view[A],
                                 call->view[B], mode_of(call), call->view[C], &options);
}

PyObject *native_gemm(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    return run(arguments, 7, 3, gemm);
}

/* Points `view` at memory of the context's own kind. What it allocates is left in `room`. */
static tropic_status stage(tropic_context *context, bool is_read, tropic_matrix *view, void **room)
{
    const tropic_matrix given = *view;
    const tropic_memory memory = tropic_context_memory(context);
    const int64_t area = given.rows * given.cols;
    if (given.memory == memory)
        return TROPIC_OK;
    const tropic_status status = tropic_allocate(
        context, memory, (size_t)(area * given.batch + 1) * tropic_type_size(given.type), room);
    *view = tropic_view_batched(tropic_view(*room, given.type, memory, given.rows, given.cols),
                                given.batch, area);
    return status == TROPIC_OK && is_read ? tropic_copy(context, &given, view) : status;
}

/* The library wants all operands in one kind of memory, and scipy's are on the host. */
static tropic_status spmm(request *call)
{
    enum { C, WITNESS, DENSE, VALUES, OFFSETS, INDICES, COUNT };
    tropic_context *context = call->context;
    tropic_matrix at[COUNT] = {{0}};
    void *room[COUNT] = {0};
    tropic_status status = TROPIC_OK;
    for (int i = 0; i < COUNT && status == TROPIC_OK; i++) {
        if (!call->view[i])
            continue;
        at[i] = *call->view[i];
        if (i >= VALUES || (i == DENSE && at[i].batch_stride == 0))
            at[i].batch = 1;
        status = stage(context, i >= DENSE || (i == C && mode_of(call) == TROPIC_ACCUMULATE),
                       &at[i], &room[i]);
    }
    const bool right = call->number & SPARSE_ON_RIGHT;
    const tropic_sparse_matrix sparse = {.offsets = at[OFFSETS].data,
                                         .indices = at[INDICES].data,
                                         .values = at[VALUES].data,
                                         .type = at[VALUES].type,
                                         .index_type = at[OFFSETS].type,
                                         .memory = at[VALUES].memory,
                                         .by_columns = (call->number & BY_COLUMNS) != 0,
                                         .rows = right ? at[DENSE].cols : at[C].rows,
                                         .cols = right ? at[C].cols : at[DENSE].rows,
                                         .count = at[VALUES].cols};
    const tropic_gemm_options options = options_of(call, call->view[WITNESS] ? &at[WITNESS] : NULL);
    if (status == TROPIC_OK)
        status = tropic_spmm(context, call->semiring, right ? TROPIC_RIGHT : TROPIC_LEFT, &sparse,
                             &at[DENSE], mode_of(call), &at[C], &options);
    if (status == TROPIC_OK)
        status = tropic_context_synchronize(context);
    for (int i = 0; i < COUNT; i++) {
        if (status == TROPIC_OK && room[i] && i < DENSE)
            status = tropic_copy(context, &at[i], call->view[i]);
        tropic_free(context, tropic_context_memory(context), room[i]);
    }
    return status;
}

PyObject *native_spmm(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    return run(arguments, 6, 2, spmm);
}

/* The first operand sets the batch axes and must be present, so that is an input here. */
static tropic_status backward(request *call)
{
    enum { GRAD_C, GRAD_A, GRAD_B, A, B, WITNESS };
    return tropic_gemm_backward(call->context, call->semiring, call->view[A], call->view[B],
                                call->view[WITNESS], call->view[GRAD_C], TROPIC_OVERWRITE,
                                call->view[GRAD_A], call->view[GRAD_B]);
}

PyObject *native_backward(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    return run(arguments, 6, 0, backward);
}

static tropic_status power(request *call)
{
    return tropic_power(call->context, call->semiring, call->view[1], call->number, call->view[0]);
}

PyObject *native_power(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    return run(arguments, 2, 1, power);
}

static tropic_status fill(request *call)
{
    return (call->number ? tropic_fill_identity : tropic_fill_zero)(call->context, call->semiring,
                                                                    call->view[0]);
}

PyObject *native_fill(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    return run(arguments, 1, 1, fill);
}

PyObject *native_path(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    enum { VERTICES, PREDECESSORS, COUNT };
    PyObject *object[COUNT];
    long long source, target;
    operands all;
    if (!PyArg_ParseTuple(arguments, "OOLL", &object[VERTICES], &object[PREDECESSORS], &source,
                          &target) ||
        !operands_borrow(&all, object, COUNT, 1))
        return NULL;
    tropic_matrix views[COUNT];
    const tropic_matrix *view[COUNT];
    int64_t length = 0;
    operands_piece(&all, 0, views, view);
    const tropic_status status = tropic_path(view[PREDECESSORS], source, target,
                                             views[VERTICES].data, views[VERTICES].cols, &length);
    operands_release(&all);
    return status == TROPIC_OK ? PyLong_FromLongLong(length) : native_result(status);
}
