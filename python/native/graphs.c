/* Closures, solvers, cycle means and residuation. Their arrays do not broadcast. They run without
 * the interpreter's lock, and take it back now and then to see to signals and to report progress.
 */
#include "native.h"

#include <omp.h>
#include <string.h>

enum { MOST_ARRAYS = 8 };

typedef struct graph_call {
    int count;
    operands borrowed[MOST_ARRAYS];
    tropic_matrix views[MOST_ARRAYS];
    const tropic_matrix *view[MOST_ARRAYS]; /* NULL for None */
    PyObject *progress;
    PyThreadState *thread;
    double next_poll;
    int64_t cycle_vertex;
} graph_call;

static void release(graph_call *call)
{
    for (int i = 0; i < call->count; i++)
        operands_release(&call->borrowed[i]);
}

/* Borrows a tuple of `count` arrays, of which the first `outputs` are written, and drops the lock.
 */
static bool begin(graph_call *call, PyObject *arrays, int count, int outputs, PyObject *progress)
{
    for (call->count = 0; call->count < count; call->count++) {
        const int i = call->count;
        PyObject *object = PyTuple_GetItem(arrays, i);
        call->borrowed[i].count = 0;
        call->view[i] = NULL;
        if (object == Py_None)
            continue;
        if (!object || !operands_borrow(&call->borrowed[i], &object, 1, i < outputs)) {
            release(call);
            return false;
        }
        operands_piece(&call->borrowed[i], 0, &call->views[i], &call->view[i]);
    }
    call->progress = progress;
    call->next_poll = 0;
    call->cycle_vertex = -1;
    call->thread = PyEval_SaveThread();
    return true;
}

/* False if it has raised an exception, or a handler or the callback has. */
static bool end(graph_call *call, tropic_status status)
{
    PyEval_RestoreThread(call->thread);
    release(call);
    if (status != TROPIC_OK && !PyErr_Occurred())
        native_raise(status, tropic_last_error(), call->cycle_vertex);
    return !PyErr_Occurred();
}

static PyObject *end_with_none(graph_call *call, tropic_status status)
{
    return end(call, status) ? Py_NewRef(Py_None) : NULL;
}

static int poll_python(tropic_phase phase, int64_t done, int64_t total, void *user_data)
{
    /* Beside a busy thread, taking the lock costs 5 ms. */
    static const double interval = 0.02;
    graph_call *call = user_data;
    const bool reports = call->progress != Py_None && phase != TROPIC_PHASE_SETUP;
    if (!reports && omp_get_wtime() < call->next_poll)
        return 0;
    PyEval_RestoreThread(call->thread);
    if (!PyErr_Occurred() && PyErr_CheckSignals() == 0 && reports)
        Py_XDECREF(PyObject_CallFunction(call->progress, "iLL", phase == TROPIC_PHASE_PIVOTS,
                                         (long long)done, (long long)total));
    const bool stops = PyErr_Occurred() != NULL;
    call->thread = PyEval_SaveThread();
    call->next_poll = stops ? 0 : omp_get_wtime() + interval;
    return stops;
}

static tropic_closure_options options_for(graph_call *call, tropic_method method)
{
    return (tropic_closure_options){.size = sizeof(tropic_closure_options),
                                    .progress = poll_python,
                                    .user_data = call,
                                    .cycle_vertex = &call->cycle_vertex,
                                    .method = method};
}

static void *data_of(const tropic_matrix *view)
{
    return view ? view->data : NULL;
}

static tropic_edges edges_of(int64_t vertices, const tropic_matrix *const *lists)
{
    return (tropic_edges){vertices,       lists[2]->cols, lists[0]->data,
                          lists[1]->data, lists[2]->data, lists[2]->type};
}

static int to_method(PyObject *name, void *result)
{
    const char *text = PyUnicode_Check(name) ? PyUnicode_AsUTF8AndSize(name, NULL) : "";
    tropic_method *method = result;
    for (*method = 0; text && tropic_method_name(*method); ++*method)
        if (strcmp(text, tropic_method_name(*method)) == 0)
            return 1;
    PyErr_Format(PyExc_ValueError,
                 "method is %R, not 'auto', 'dense', 'elimination', 'tree' or 'dijkstra'", name);
    return 0;
}

PyObject *native_closure(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    enum { DISTANCES, PREDECESSORS, WEIGHTS, COUNT };
    tropic_context *context;
    tropic_semiring semiring;
    PyObject *progress, *arrays;
    graph_call call;
    if (!PyArg_ParseTuple(arguments, "O&O&OO", native_to_context, &context, native_to_semiring,
                          &semiring, &progress, &arrays) ||
        !begin(&call, arrays, COUNT, 2, progress))
        return NULL;
    tropic_closure_options options = options_for(&call, TROPIC_METHOD_AUTO);
    options.predecessors = call.view[PREDECESSORS];
    options.weights = call.view[WEIGHTS];
    tropic_status status = tropic_copy(context, call.view[WEIGHTS], call.view[DISTANCES]);
    if (status == TROPIC_OK)
        status = tropic_closure(context, semiring, call.view[DISTANCES], &options);
    return end_with_none(&call, status);
}

/* ---- Solvers, as capsules that own them. Each keeps its context alive. ---- */

static const char capsule_name[] = "tropic.solver";

static void destroy_solver(PyObject *capsule)
{
    tropic_solver_destroy(PyCapsule_GetPointer(capsule, capsule_name));
    Py_XDECREF((PyObject *)PyCapsule_GetContext(capsule));
}

static int to_solver(PyObject *capsule, void *solver)
{
    *(tropic_solver **)solver = PyCapsule_GetPointer(capsule, capsule_name);
    return *(tropic_solver **)solver != NULL;
}

PyObject *native_solver(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    enum { FROM, TO, WEIGHTS, ZONES, COUNT };
    tropic_context *context;
    tropic_semiring semiring;
    tropic_method method;
    long long vertices;
    PyObject *arrays;
    graph_call call;
    if (!PyArg_ParseTuple(arguments, "O&O&O&LO", native_to_context, &context, native_to_semiring,
                          &semiring, to_method, &method, &vertices, &arrays) ||
        !begin(&call, arrays, COUNT, 0, Py_None))
        return NULL;
    const tropic_edges edges = edges_of(vertices, call.view);
    tropic_closure_options options = options_for(&call, method);
    tropic_solver *solver = NULL;
    options.no_through = data_of(call.view[ZONES]);
    options.no_through_count = call.view[ZONES] ? call.view[ZONES]->cols : 0;
    PyObject *capsule =
        end(&call, tropic_solver_create(context, semiring, &edges, &options, &solver))
            ? PyCapsule_New(solver, capsule_name, destroy_solver)
            : NULL;
    if (capsule)
        PyCapsule_SetContext(capsule, Py_NewRef(PyTuple_GetItem(arguments, 0)));
    else
        tropic_solver_destroy(solver);
    return capsule;
}

PyObject *native_table(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    enum { DISTANCES, PREDECESSORS, ORIGINS, PER_SOURCE, SUMS, SOURCES, TARGETS, ALONG, COUNT };
    tropic_solver *solver;
    tropic_method method;
    PyObject *arrays, *progress, *limit;
    graph_call call;
    if (!PyArg_ParseTuple(arguments, "O&O&OOO", to_solver, &solver, to_method, &method, &limit,
                          &progress, &arrays))
        return NULL;
    const double cutoff = limit == Py_None ? 0 : PyFloat_AsDouble(limit);
    if (PyErr_Occurred() || !begin(&call, arrays, COUNT, 0, progress))
        return NULL;
    tropic_closure_options options = options_for(&call, method);
    options.sources = data_of(call.view[SOURCES]);
    options.targets = data_of(call.view[TARGETS]);
    options.predecessors = call.view[PREDECESSORS];
    options.cutoff = limit == Py_None ? NULL : &cutoff;
    options.origins = call.view[ORIGINS];
    options.nearest_of = options.origins ? call.view[SOURCES]->cols : 0;
    options.per_source = call.view[PER_SOURCE];
    options.along = data_of(call.view[ALONG]);
    options.sums = call.view[SUMS];
    if (options.per_source)
        call.views[DISTANCES] = tropic_view(NULL, call.view[DISTANCES]->type, TROPIC_HOST,
                                            call.view[DISTANCES]->rows, call.view[DISTANCES]->cols);
    return end_with_none(&call, tropic_solver_table(solver, call.view[DISTANCES], &options));
}

PyObject *native_reweight(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    tropic_solver *solver;
    PyObject *arrays;
    graph_call call;
    if (!PyArg_ParseTuple(arguments, "O&O", to_solver, &solver, &arrays) ||
        !begin(&call, arrays, 1, 0, Py_None))
        return NULL;
    const tropic_closure_options options = options_for(&call, TROPIC_METHOD_AUTO);
    return end_with_none(&call, tropic_solver_reweight(solver, call.view[0]->data, &options));
}

PyObject *native_solver_path(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    tropic_solver *solver;
    long long source, target;
    int64_t length = 0;
    PyObject *arrays;
    graph_call call;
    if (!PyArg_ParseTuple(arguments, "O&LLO", to_solver, &solver, &source, &target, &arrays) ||
        !begin(&call, arrays, 1, 1, Py_None))
        return NULL;
    return end(&call, tropic_solver_path(solver, source, target, NULL, call.view[0]->data,
                                         call.view[0]->cols, &length))
               ? PyLong_FromLongLong(length)
               : NULL;
}

/* ---- Event systems ---- */

static int poll_signals(void *call)
{
    return poll_python(TROPIC_PHASE_SETUP, 0, 0, call);
}

PyObject *native_cycle_mean(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    enum { CYCLE, EIGENVECTOR, CYCLE_TIMES, FROM, TO, WEIGHTS, TOKENS, COUNT };
    tropic_semiring semiring;
    PyObject *arrays;
    graph_call call;
    if (!PyArg_ParseTuple(arguments, "O&O", native_to_semiring, &semiring, &arrays) ||
        !begin(&call, arrays, COUNT, FROM, Py_None))
        return NULL;
    const tropic_edges edges = edges_of(call.view[CYCLE]->cols, call.view + FROM);
    const tropic_cycle_options options = {sizeof options,
                                          data_of(call.view[TOKENS]),
                                          call.view[CYCLE]->data,
                                          call.view[EIGENVECTOR]->data,
                                          call.view[CYCLE_TIMES]->data,
                                          poll_signals,
                                          &call};
    tropic_cycle_report report = TROPIC_CYCLE_REPORT_INIT;
    const tropic_status status = tropic_cycle_mean(NULL, semiring, &edges, &options, &report);
    call.cycle_vertex = report.deadlock_vertex;
    return end(&call, status)
               ? Py_BuildValue("dLLL", report.value, (long long)report.numerator,
                               (long long)report.denominator, (long long)report.length)
               : NULL;
}

PyObject *native_residuate(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    enum { X, B, A, OFFSETS, INDICES, COUNT };
    tropic_context *context;
    tropic_semiring semiring;
    int by_columns;
    PyObject *arrays;
    graph_call call;
    if (!PyArg_ParseTuple(arguments, "O&O&pO", native_to_context, &context, native_to_semiring,
                          &semiring, &by_columns, &arrays) ||
        !begin(&call, arrays, COUNT, 1, Py_None))
        return NULL;
    const tropic_matrix *const *view = call.view;
    if (!view[OFFSETS])
        return end_with_none(&call, tropic_residuate(context, semiring, view[A], view[B], view[X]));
    const tropic_sparse_matrix a = {
        view[OFFSETS]->data, view[INDICES]->data, view[A]->data, view[A]->type, view[OFFSETS]->type,
        TROPIC_HOST,         by_columns,          view[B]->rows, view[X]->rows, view[A]->cols};
    return end_with_none(&call, tropic_sparse_residuate(context, semiring, &a, view[B], view[X]));
}
