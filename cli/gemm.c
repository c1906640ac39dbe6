/* tropic gemm: the product of two .npy files. */
#include "commands.h"
#include "input.h"
#include "numbers.h"
#include "output.h"
#include "plan.h"
#include "world.h"

#include <inttypes.h>

enum { A, B, C, WITNESS, OPERANDS };
enum { OUTPUTS = OPERANDS - C };

typedef struct product {
    const options *given;
    tropic_npy files[C];
    tropic_type type;
    tropic_mpi_matrix matrices[OPERANDS];
    output outputs[OUTPUTS];
} product;

/* Unlike a graph, a product in or-and may be of words. */
static outcome type_of_file(const tropic_npy *npy, tropic_semiring semiring, tropic_type *type)
{
    TRY(check(tropic_npy_choose_type(npy, semiring, type)));
    if (semiring == TROPIC_OR_AND && npy->kind == 'u' && npy->item_bytes >= 4)
        *type = npy->item_bytes == 4 ? TROPIC_U32 : TROPIC_U64;
    return DONE;
}

static outcome choose_type(product *job)
{
    const tropic_graph_options *how = &job->given->graph;
    tropic_type a, b;
    TRY(type_of_file(&job->files[A], how->semiring, &a));
    TRY(type_of_file(&job->files[B], how->semiring, &b));
    if (how->has_type)
        job->type = how->type;
    else if (a == b)
        job->type = a;
    else if (how->semiring == TROPIC_OR_AND)
        job->type = TROPIC_BOOL;
    else if (is_float(a) || is_float(b))
        job->type = TROPIC_F64;
    else
        job->type = size_of(a) > size_of(b) ? a : b;
    return DONE;
}

static tropic_type type_of_operand(const product *job, int operand)
{
    return operand == WITNESS ? TROPIC_I32 : job->type;
}

static outcome lay_out(product *job, int operands)
{
    const tropic_npy *a = &job->files[A], *b = &job->files[B];
    if (a->cols != b->rows)
        return FAIL(BAD_INPUT,
                    "the shapes do not match: %s is %" PRId64 " x %" PRId64 ", and %s is %" PRId64
                    " x %" PRId64,
                    job->given->operands[A], a->rows, a->cols, job->given->operands[B], b->rows,
                    b->cols);
    double bytes = 0;
    for (int i = 0; i < operands; i++) {
        const int64_t rows = (i == B ? b : a)->rows, cols = (i == A ? a : b)->cols;
        tropic_mpi_layout *layout = &job->matrices[i].layout;
        *layout = tropic_mpi_default_layout(world.grid, rows, cols);
        bytes += (double)tropic_mpi_local_rows(world.grid, layout) *
                 (double)tropic_mpi_local_cols(world.grid, layout) *
                 (double)size_of(type_of_operand(job, i));
        if (i >= C)
            job->outputs[i - C].bytes = npy_bytes(rows, cols, type_of_operand(job, i));
    }
    const outcome result = check_host_memory("the product", bytes * 9 / 8);
    if (result != DONE)
        return FAIL(result, "%s. Use more nodes, or a narrower --type", failure_message);
    return outputs_check_space(job->outputs, OUTPUTS);
}

static outcome load(product *job, int operand)
{
    tropic_mpi_matrix *matrix = &job->matrices[operand];
    const tropic_mpi_layout layout = matrix->layout;
    TRY(check_together(tropic_mpi_allocate(world.grid, world.context, &layout,
                                           type_of_operand(job, operand), TROPIC_HOST, matrix)));
    if (operand >= C)
        return DONE;
    const char *path = job->given->operands[operand];
    int64_t nans = 0;
    TRY(check_together(tropic_mpi_read_npy(world.grid, world.context, path,
                                           job->given->graph.semiring, matrix, &nans)));
    warn_of_nans(path, nans, "the semiring's zero");
    return DONE;
}

static outcome multiply(product *job)
{
    const options *given = job->given;
    const char *const names[OUTPUTS] = {given->output, given->witness};
    const int operands = given->witness ? OPERANDS : WITNESS;
    if (!given->output)
        return FAIL(BAD_INPUT, "gemm needs -o C.npy");
    TRY(world_arrange(given->grid_rows, given->grid_cols));
    TRY(outputs_name(job->outputs, names, OUTPUTS, (const char *const *)given->operands, C));
    for (int i = A; i < C; i++)
        TRY(share_npy_header(given->operands[i], &job->files[i]));
    TRY(choose_type(job));
    TRY(world_choose_device(given->device));
    TRY(outputs_create(job->outputs, OUTPUTS));
    TRY(lay_out(job, operands));
    for (int i = A; i < operands; i++)
        TRY(load(job, i));
    tropic_mpi_gemm_options settings = TROPIC_MPI_GEMM_OPTIONS_INIT;
    settings.witness = given->witness ? &job->matrices[WITNESS] : NULL;
    TRY(check_together(tropic_mpi_gemm(
        world.grid, world.context, given->graph.semiring, TROPIC_NO_TRANS, TROPIC_NO_TRANS,
        &job->matrices[A], &job->matrices[B], TROPIC_OVERWRITE, &job->matrices[C], &settings)));
    for (int i = C; i < operands; i++)
        TRY(check_together(tropic_mpi_write_npy(world.grid, world.context,
                                                job->outputs[i - C].partial.path,
                                                TROPIC_MPI_IN_PLACE, &job->matrices[i])));
    return outputs_publish(job->outputs, OUTPUTS);
}

outcome command_gemm(const options *given)
{
    product job = {.given = given};
    const outcome result = multiply(&job);
    for (int i = 0; i < OPERANDS; i++)
        release(&job.matrices[i].local);
    outputs_close(job.outputs, OUTPUTS);
    return result;
}
