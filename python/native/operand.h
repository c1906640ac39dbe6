/* Python's arrays as views: through the buffer protocol, or from a DLPack capsule. */
#ifndef TROPIC_PYTHON_OPERAND_H
#define TROPIC_PYTHON_OPERAND_H

#include <Python.h>

#include <stdbool.h>
#include <tropic/tropic.h>

enum { MAX_AXES = 16, MAX_OPERANDS = 7 };

/* Axes count from the last: 0 is the columns, 1 the rows, and the rest are batches. */
typedef struct operand {
    bool present;
    Py_buffer buffer; /* held if its obj is not NULL */
    char *data;
    tropic_type type;
    tropic_memory memory;
    int axes; /* at least 3, with sizes of 1 added */
    int64_t shape[MAX_AXES], strides[MAX_AXES];
} operand;

typedef struct operands {
    int count;
    operand item[MAX_OPERANDS];
} operands;

/* Borrows `count` objects, of which any but the first may be None. The first `outputs` are written,
 * and the first one's batch axes are those that the others broadcast to. After a success, release
 * them; a failure has raised an exception. */
bool operands_borrow(operands *all, PyObject *const *objects, int count, int outputs);
void operands_release(operands *all);

/* A view has one batch axis. This is how many views it takes to cover the further axes. */
int64_t operands_pieces(const operands *all);

/* Fills `views` with one piece of each operand, and `pointers` with its address or NULL. */
void operands_piece(const operands *all, int64_t piece, tropic_matrix *views,
                    const tropic_matrix **pointers);

#endif
