#include "native.h"

PyObject *native_raise(tropic_status status, const char *message, int64_t cycle_vertex)
{
    PyObject *errors = PyImport_ImportModule("tropic._errors");
    if (!errors)
        return NULL;
    PyObject *error = PyObject_CallMethod(errors, "error_for", "iyL", (int)status, message,
                                          (long long)cycle_vertex);
    if (error)
        PyErr_SetObject((PyObject *)Py_TYPE(error), error);
    Py_XDECREF(error);
    Py_DECREF(errors);
    return NULL;
}

PyObject *native_result(tropic_status status)
{
    return status == TROPIC_OK ? Py_NewRef(Py_None) : native_raise(status, tropic_last_error(), -1);
}

int native_to_semiring(PyObject *name, void *semiring)
{
    if (!PyUnicode_Check(name)) {
        PyErr_Format(PyExc_TypeError, "semiring is %R, not a name such as 'min-plus'", name);
        return 0;
    }
    const char *text = PyUnicode_AsUTF8AndSize(name, NULL);
    const tropic_status status = text ? tropic_semiring_from_name(text, semiring) : TROPIC_OK;
    if (status != TROPIC_OK)
        native_result(status);
    return text && status == TROPIC_OK;
}

static PyObject *describe(PyObject *module, PyObject *arguments)
{
    (void)module, (void)arguments;
    return Py_BuildValue("ssi", tropic_version(), tropic_isa(), tropic_context_threads(NULL));
}

static PyMethodDef functions[] = {{"describe", describe, METH_NOARGS, NULL},
                                  {"count_gpus", native_count_gpus, METH_NOARGS, NULL},
                                  {"use_one_thread", native_use_one_thread, METH_NOARGS, NULL},
                                  {"cpu_context", native_cpu_context, METH_VARARGS, NULL},
                                  {"cuda_context", native_cuda_context, METH_VARARGS, NULL},
                                  {"set_stream", native_set_stream, METH_VARARGS, NULL},
                                  {"synchronize", native_synchronize, METH_VARARGS, NULL},
                                  {"gemm", native_gemm, METH_VARARGS, NULL},
                                  {"spmm", native_spmm, METH_VARARGS, NULL},
                                  {"backward", native_backward, METH_VARARGS, NULL},
                                  {"power", native_power, METH_VARARGS, NULL},
                                  {"fill", native_fill, METH_VARARGS, NULL},
                                  {"closure", native_closure, METH_VARARGS, NULL},
                                  {"solver", native_solver, METH_VARARGS, NULL},
                                  {"table", native_table, METH_VARARGS, NULL},
                                  {"reweight", native_reweight, METH_VARARGS, NULL},
                                  {"solver_path", native_solver_path, METH_VARARGS, NULL},
                                  {"residuate", native_residuate, METH_VARARGS, NULL},
                                  {"cycle_mean", native_cycle_mean, METH_VARARGS, NULL},
                                  {"read_graph", native_read_graph, METH_VARARGS, NULL},
                                  {"path", native_path, METH_VARARGS, NULL},
                                  {NULL, NULL, 0, NULL}};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "tropic._native",
                                 .m_methods = functions};

PyMODINIT_FUNC PyInit__native(void)
{
    return PyModuleDef_Init(&definition);
}
