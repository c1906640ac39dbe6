/* The computing calls. Each takes a context, a semiring, an integer and its arrays, outputs first,
 * and runs without the interpreter's lock. */
#include "native.h"

typedef struct request {
    tropic_context *context;
    tropic_semiring semiring;
    long long number;
    int64_t cycle_vertex;
    PyThreadState *thread;
    const tropic_matrix *view[MAX_OPERANDS];
} request;

static PyObject *run(PyObject *arguments, int count, int outputs, tropic_status (*work)(request *))
{
    request call = {.cycle_vertex = -1};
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
    return status == TROPIC_OK ? Py_NewRef(Py_None)
                               : native_raise(status, tropic_last_error(), call.cycle_vertex);
}

static tropic_status gemm(request *call)
{
    enum { C, WITNESS, C_COUNTS, A, B, A_COUNTS, B_COUNTS };
    tropic_gemm_options options = TROPIC_GEMM_OPTIONS_INIT;
    options.witness = call->view[WITNESS];
    options.a_counts = call->view[A_COUNTS];
    options.b_counts = call->view[B_COUNTS];
    options.c_counts = call->view[C_COUNTS];
    return tropic_gemm(call->context, call->semiring, call->view[A], call->view[B],
                       call->number ? TROPIC_ACCUMULATE : TROPIC_OVERWRITE, call->view[C],
                       &options);
}

PyObject *native_gemm(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    return run(arguments, 7, 3, gemm);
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

/* No callback here: one would keep a mostly empty matrix from the sparse method. */
static tropic_status closure(request *call)
{
    enum { DISTANCES, PREDECESSORS, WEIGHTS };
    tropic_closure_options options = TROPIC_CLOSURE_OPTIONS_INIT;
    options.cycle_vertex = &call->cycle_vertex;
    options.predecessors = call->view[PREDECESSORS];
    options.weights = options.predecessors ? call->view[WEIGHTS] : NULL;
    const tropic_status status =
        tropic_copy(call->context, call->view[WEIGHTS], call->view[DISTANCES]);
    return status != TROPIC_OK
               ? status
               : tropic_closure(call->context, call->semiring, call->view[DISTANCES], &options);
}

PyObject *native_closure(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    return run(arguments, 3, 2, closure);
}

static int stop_on_signal(tropic_phase phase, int64_t done, int64_t total, void *user_data)
{
    request *call = user_data;
    (void)phase, (void)done, (void)total;
    PyEval_RestoreThread(call->thread);
    const int stop = PyErr_CheckSignals();
    call->thread = PyEval_SaveThread();
    return stop;
}

/* The lists are contiguous, and have the types and lengths that the stub gives. */
static tropic_status sparse_closure(request *call)
{
    enum { DISTANCES, PREDECESSORS, FROM, TO, WEIGHTS, SOURCES };
    const tropic_edges edges = {call->view[DISTANCES]->cols, call->view[WEIGHTS]->cols,
                                call->view[FROM]->data,      call->view[TO]->data,
                                call->view[WEIGHTS]->data,   call->view[WEIGHTS]->type};
    tropic_closure_options options = TROPIC_CLOSURE_OPTIONS_INIT;
    options.progress = stop_on_signal;
    options.user_data = call;
    options.cycle_vertex = &call->cycle_vertex;
    options.predecessors = call->view[PREDECESSORS];
    options.sources = call->view[SOURCES] ? call->view[SOURCES]->data : NULL;
    return tropic_sparse_closure(call->context, call->semiring, &edges, call->view[DISTANCES],
                                 &options);
}

PyObject *native_sparse_closure(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    return run(arguments, 6, 2, sparse_closure);
}

/* REALS is the value, the eigenvector and the cycle times. WHOLES is the fraction and the length.
 */
static tropic_status cycle_mean(request *call)
{
    enum { REALS, WHOLES, CYCLE, FROM, TO, WEIGHTS, TOKENS };
    const int64_t n = call->view[CYCLE]->cols;
    double *reals = call->view[REALS]->data;
    int64_t *wholes = call->view[WHOLES]->data;
    const tropic_edges edges = {n,
                                call->view[WEIGHTS]->cols,
                                call->view[FROM]->data,
                                call->view[TO]->data,
                                call->view[WEIGHTS]->data,
                                call->view[WEIGHTS]->type};
    const tropic_cycle_options options = {sizeof options,
                                          call->view[TOKENS] ? call->view[TOKENS]->data : NULL,
                                          call->view[CYCLE]->data,
                                          reals + 1,
                                          reals + 1 + n,
                                          NULL,
                                          NULL};
    tropic_cycle_report report = TROPIC_CYCLE_REPORT_INIT;
    const tropic_status status =
        tropic_cycle_mean(call->context, call->semiring, &edges, &options, &report);
    call->cycle_vertex = report.deadlock_vertex;
    reals[0] = report.value;
    wholes[0] = report.numerator;
    wholes[1] = report.denominator;
    wholes[2] = report.length;
    return status;
}

PyObject *native_cycle_mean(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    return run(arguments, 7, 3, cycle_mean);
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
