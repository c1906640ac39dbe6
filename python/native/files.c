/* Graph files. */
#include "native.h"

#ifdef TROPIC_PYTHON_HAS_GRAPH

#include <string.h>
#include <tropic/graph.h>

enum { MOST_COLUMNS = 255 };

static PyObject *bytes_of(const void *data, int64_t count, size_t item_bytes)
{
    return PyByteArray_FromStringAndSize(data, data ? (Py_ssize_t)((size_t)count * item_bytes) : 0);
}

static const char *text_at(const tropic_graph *graph, bool of_warnings, int64_t index, char *buffer)
{
    return of_warnings ? tropic_graph_warning(graph, (int)index)
                       : tropic_graph_vertex_name(graph, index, buffer);
}

/* Bytes that are not UTF-8 stay distinct, as they do in file names. */
static PyObject *list_texts(const tropic_graph *graph, bool of_warnings)
{
    char buffer[TROPIC_GRAPH_NAME_BYTES];
    PyObject *list = PyList_New(0);
    const char *text;
    for (int64_t i = 0; list && (text = text_at(graph, of_warnings, i, buffer)); i++) {
        PyObject *item = PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), "surrogateescape");
        if (!item || PyList_Append(list, item) != 0)
            Py_CLEAR(list);
        Py_XDECREF(item);
    }
    return list;
}

static PyObject *contents_of(const tropic_graph *graph, int64_t columns)
{
    const tropic_edges *edges = tropic_graph_edges(graph);
    int64_t zone_count;
    const int32_t *zones = tropic_graph_zones(graph, &zone_count);
    return Py_BuildValue(
        "sNNNNNNN", tropic_type_name(edges->type),
        bytes_of(edges->from, edges->count, sizeof *edges->from),
        bytes_of(edges->to, edges->count, sizeof *edges->to),
        bytes_of(edges->weights, edges->count, tropic_type_size(edges->type)),
        bytes_of(tropic_graph_along(graph), edges->count * columns, sizeof(double)),
        bytes_of(zones, zone_count, sizeof *zones), list_texts(graph, false),
        list_texts(graph, true));
}

PyObject *native_read_graph(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    tropic_graph_options options = TROPIC_GRAPH_OPTIONS_INIT;
    const char *path, *format, *type, *along[MOST_COLUMNS];
    long long skip_rows;
    PyObject *columns;
    int zeros;
    if (!PyArg_ParseTuple(arguments, "yO&szpppLiii(iz)(iz)(iz)O!", &path, native_to_semiring,
                          &options.semiring, &format, &type, &options.undirected,
                          &options.unweighted, &options.has_skip_rows, &skip_rows,
                          &options.delimiter, &options.decimal_mark, &zeros, &options.from_column,
                          &options.from_name, &options.to_column, &options.to_name,
                          &options.weight_column, &options.weight_name, &PyTuple_Type, &columns))
        return NULL;
    options.along_count = PyTuple_Size(columns);
    if (options.along_count > MOST_COLUMNS)
        return PyErr_Format(PyExc_ValueError, "along names more than %d columns", MOST_COLUMNS);
    for (Py_ssize_t i = 0; i < options.along_count; i++)
        if (!(along[i] = PyUnicode_AsUTF8AndSize(PyTuple_GetItem(columns, i), NULL)))
            return NULL;
    options.along = along;
    options.skip_rows = skip_rows;
    options.zeros = (tropic_zeros)zeros;
    options.has_type = type != NULL;
    options.takes_zones = 1;
    tropic_graph *graph = NULL;
    PyThreadState *thread = PyEval_SaveThread();
    tropic_status status = tropic_format_from_name(format, &options.format);
    if (status == TROPIC_OK && type)
        status = tropic_type_from_name(type, &options.type);
    if (status == TROPIC_OK)
        status = tropic_graph_read(path, &options, &graph);
    PyEval_RestoreThread(thread);
    PyObject *contents = graph ? contents_of(graph, options.along_count) : native_result(status);
    tropic_graph_destroy(graph);
    return contents;
}

#else

PyObject *native_read_graph(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(arguments))
{
    return PyErr_Format(
        PyExc_RuntimeError,
        "this build of Tropic reads no files; install it again with zlib's headers");
}

#endif
