/* tropic gemm: the product of two .npy files. */
#include "base/numbers.h"
#include "base/text.h"
#include "commands/commands.h"
#include "commands/input.h"
#include "commands/outputs.h"
#include "launch/device.h"
#include "launch/world.h"

#include <inttypes.h>

enum { A, B, C, WITNESS, OPERANDS };
enum { OUTPUTS = OPERANDS - C };

typedef struct product {
    const options *given;
    tropic_npy files[C];
    tropic_type type;
    tropic_mpi_matrix matrices[OPERANDS];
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

/* For rank 0, which has the largest blocks. */
static outcome check_memory(const product *job, double operand_bytes)
{
    tropic_mpi_report plan = TROPIC_MPI_REPORT_INIT;
    TRY(check(tropic_mpi_estimate(world.ranks, TROPIC_HOST, job->type, job->files[A].rows,
                                  job->files[B].cols, job->files[A].cols, NULL, &plan)));
    const char *limit;
    const double bytes = operand_bytes + (double)plan.workspace_bytes,
                 room = tropic_mpi_memory_left(world.grid, &limit);
    if (bytes > room)
        return FAIL(BAD_INPUT,
                    "not enough memory: the product takes %s on each rank, and %s leaves %s. Use "
                    "more nodes, or a narrower --type",
                    bytes_phrase(bytes).text, limit, bytes_phrase(room).text);
    return DONE;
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
    double bytes = 0, file_bytes[OUTPUTS] = {0};
    for (int i = 0; i < operands; i++) {
        const int64_t rows = (i == B ? b : a)->rows, cols = (i == A ? a : b)->cols;
        tropic_mpi_layout *layout = &job->matrices[i].layout;
        *layout = tropic_mpi_default_layout(world.grid, rows, cols);
        bytes += (double)tropic_mpi_local_rows(world.grid, layout) *
                 (double)tropic_mpi_local_cols(world.grid, layout) *
                 (double)size_of(type_of_operand(job, i));
        if (i >= C)
            file_bytes[i - C] = npy_bytes(rows, cols, type_of_operand(job, i));
    }
    TRY(agree(world.rank == 0 ? check_memory(job, bytes) : DONE));
    return check_together(tropic_mpi_output_reserve(OUTPUTS, outputs, file_bytes));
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
    TRY(outputs_check(names, OUTPUTS, (const char *const *)given->operands, C));
    for (int i = A; i < C; i++)
        TRY(agree(check(tropic_npy_read_header(given->operands[i], &job->files[i]))));
    TRY(choose_type(job));
    TRY(device_choose(given->device));
    TRY(device_connect(given));
    TRY(outputs_open(names, OUTPUTS));
    TRY(lay_out(job, operands));
    for (int i = A; i < operands; i++)
        TRY(load(job, i));
    tropic_mpi_gemm_options settings = TROPIC_MPI_GEMM_OPTIONS_INIT;
    settings.witness = given->witness ? &job->matrices[WITNESS] : NULL;
    TRY(check_together(tropic_mpi_gemm(
        world.grid, world.context, given->graph.semiring, TROPIC_NO_TRANS, TROPIC_NO_TRANS,
        &job->matrices[A], &job->matrices[B], TROPIC_OVERWRITE, &job->matrices[C], &settings)));
    for (int i = C; i < operands; i++)
        TRY(check_together(
            tropic_mpi_output_write_npy(outputs[i - C], world.context, &job->matrices[i])));
    return check_together(tropic_mpi_output_publish(OUTPUTS, outputs));
}

outcome command_gemm(const options *given)
{
    product job = {.given = given};
    const outcome result = multiply(&job);
    for (int i = 0; i < OPERANDS; i++)
        tropic_free(world.context, TROPIC_HOST, job.matrices[i].local.data);
    outputs_close();
    return result;
}
