/* Contexts, as capsules that own them. */
#include "native.h"

#include <omp.h>

#ifdef TROPIC_PYTHON_HAS_CUDA
#include <tropic/cuda.h>
#endif

static const char capsule_name[] = "tropic.context";

static void destroy(PyObject *capsule)
{
    tropic_context_destroy(PyCapsule_GetPointer(capsule, capsule_name));
}

static PyObject *wrap(tropic_status status, tropic_context *context)
{
    if (status != TROPIC_OK)
        return native_result(status);
    PyObject *capsule = PyCapsule_New(context, capsule_name, destroy);
    if (!capsule)
        tropic_context_destroy(context);
    return capsule;
}

int native_to_context(PyObject *capsule, void *context)
{
    *(tropic_context **)context = PyCapsule_GetPointer(capsule, capsule_name);
    return *(tropic_context **)context != NULL;
}

PyObject *native_cpu_context(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    int threads;
    tropic_context *context = NULL;
    if (!PyArg_ParseTuple(arguments, "i", &threads))
        return NULL;
    const tropic_status status = tropic_context_create(threads, &context);
    return wrap(status, context);
}

PyObject *native_use_one_thread(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(arguments))
{
    omp_set_num_threads(1);
    return Py_NewRef(Py_None);
}

PyObject *native_synchronize(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    tropic_context *context;
    if (!PyArg_ParseTuple(arguments, "O&", native_to_context, &context))
        return NULL;
    PyThreadState *thread = PyEval_SaveThread();
    const tropic_status status = tropic_context_synchronize(context);
    PyEval_RestoreThread(thread);
    return native_result(status);
}

#ifdef TROPIC_PYTHON_HAS_CUDA

PyObject *native_cuda_context(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    tropic_cuda_options options = TROPIC_CUDA_OPTIONS_INIT;
    tropic_context *context = NULL;
    if (!PyArg_ParseTuple(arguments, "ii", &options.device, &options.threads))
        return NULL;
    PyThreadState *thread = PyEval_SaveThread();
    const tropic_status status = tropic_cuda_context_create(&options, &context);
    PyEval_RestoreThread(thread);
    return wrap(status, context);
}

PyObject *native_set_stream(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    tropic_context *context;
    unsigned long long stream;
    if (!PyArg_ParseTuple(arguments, "O&K", native_to_context, &context, &stream))
        return NULL;
    return native_result(tropic_cuda_set_stream(context, (void *)(uintptr_t)stream));
}

PyObject *native_count_gpus(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(arguments))
{
    int count;
    const tropic_status status = tropic_cuda_device_count(&count);
    return status == TROPIC_OK ? PyLong_FromLong(count) : native_result(status);
}

#else

PyObject *native_count_gpus(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(arguments))
{
    return native_raise(TROPIC_NO_KERNEL,
                        "this build of Tropic has no CUDA back end; install it again with nvcc on "
                        "the PATH",
                        -1);
}

PyObject *native_cuda_context(PyObject *module, PyObject *arguments)
{
    return native_count_gpus(module, arguments);
}

PyObject *native_set_stream(PyObject *module, PyObject *arguments)
{
    return native_count_gpus(module, arguments);
}

#endif
