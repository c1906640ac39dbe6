/* The extension module tropic._native. Its stub, _native.pyi, gives each function's arguments. */
#ifndef TROPIC_PYTHON_NATIVE_H
#define TROPIC_PYTHON_NATIVE_H

#include "operand.h"

/* None for TROPIC_OK; otherwise raises the status's exception with the library's message. */
PyObject *native_result(tropic_status status);
PyObject *native_raise(tropic_status status, const char *message, int64_t cycle_vertex);

/* Converters for PyArg_ParseTuple's "O&". */
int native_to_context(PyObject *capsule, void *context);
int native_to_semiring(PyObject *name, void *semiring);

/* tropic_gemm for a thread that has dropped the interpreter's lock. All views have C's batch. After
 * TROPIC_STOPPED, a signal's handler has raised an exception. */
tropic_status native_gemm_in_slices(PyThreadState **thread, tropic_context *context,
                                    tropic_semiring semiring, const tropic_matrix *a,
                                    const tropic_matrix *b, tropic_mode mode,
                                    const tropic_matrix *c, const tropic_gemm_options *options);

PyObject *native_cpu_context(PyObject *module, PyObject *arguments);
PyObject *native_cuda_context(PyObject *module, PyObject *arguments);
PyObject *native_set_stream(PyObject *module, PyObject *arguments);
PyObject *native_synchronize(PyObject *module, PyObject *arguments);
PyObject *native_count_gpus(PyObject *module, PyObject *arguments);
PyObject *native_use_one_thread(PyObject *module, PyObject *arguments);

PyObject *native_gemm(PyObject *module, PyObject *arguments);
PyObject *native_spmm(PyObject *module, PyObject *arguments);
PyObject *native_backward(PyObject *module, PyObject *arguments);
PyObject *native_power(PyObject *module, PyObject *arguments);
PyObject *native_fill(PyObject *module, PyObject *arguments);
PyObject *native_closure(PyObject *module, PyObject *arguments);
PyObject *native_solver(PyObject *module, PyObject *arguments);
PyObject *native_table(PyObject *module, PyObject *arguments);
PyObject *native_reweight(PyObject *module, PyObject *arguments);
PyObject *native_solver_path(PyObject *module, PyObject *arguments);
PyObject *native_residuate(PyObject *module, PyObject *arguments);
PyObject *native_cycle_mean(PyObject *module, PyObject *arguments);
PyObject *native_read_graph(PyObject *module, PyObject *arguments);
PyObject *native_path(PyObject *module, PyObject *arguments);

#endif
