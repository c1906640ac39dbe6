/* The distributed sparse x dense product.
 *
 * The longest run of rows that need no other rank is the interior, and reads the caller's B in
 * place. The rows before and after it read the halo, which holds all that they need in global
 * order, so that a witness is still the smallest. The entries keep their order, and so the caller's
 * values are read in place too. */
#include "core/spmm.h"
#include "core/arithmetic.h"
#include "core/check.h"
#include "core/memory.h"
#include "core/view.h"
#include "cpu/sparse/csr.h"
#include "graph/edges/sort.h"
#include "mpi/comm/comm.h"
#include "mpi/sparse/halo.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct tropic_mpi_spmm_plan {
    tropic_mpi_comm self;
    int64_t number; /* among the grid's plans */
    tropic_semiring semiring;
    tropic_sparse_matrix a; /* with no values, and with indices into B or into the halo */
    int64_t first_b_row, b_rows, b_cols;
    tropic_range interior;
    int64_t *halo_rows;
    tropic_halo halo;
};

static int64_t index_at(const tropic_sparse_matrix *a, const void *array, int64_t at)
{
    return tropic_index_at(array, a->index_type == TROPIC_I64, at);
}

static tropic_status check_pattern(tropic_comm *comm, tropic_semiring semiring,
                                   const tropic_sparse_matrix *a, int64_t b_rows, int64_t b_cols)
{
    TROPIC_TRY(tropic_check_present("a", a));
    tropic_sparse_matrix pattern = *a;
    static const int64_t unread;
    pattern.values = &unread;
    if (a->by_columns || a->memory == TROPIC_DEVICE)
        return TROPIC_FAIL(TROPIC_UNSUPPORTED, "a is %s, but must be CSR in host memory",
                           a->by_columns ? "CSC" : "in device memory");
    TROPIC_TRY(tropic_check_sparse(&comm->host, &pattern));
    TROPIC_TRY(tropic_check_semiring(semiring, a->type));
    TROPIC_TRY(tropic_check_size("b_rows", b_rows));
    TROPIC_TRY(tropic_check_size("b_cols", b_cols));
    tropic_signature *signature = tropic_signature_of(comm);
    tropic_sign(signature, NULL, "semiring", semiring);
    tropic_sign(signature, "a", "type", a->type);
    tropic_sign(signature, "a", "cols", a->cols);
    tropic_sign(signature, NULL, "b_cols", b_cols);
    tropic_csr csr;
    return tropic_csr_read(&comm->host, &pattern, &csr);
}

/* Collective. Where each rank's rows of B start, and then their end. */
static const int64_t *take_starts(tropic_comm *comm, const tropic_sparse_matrix *a, int64_t b_rows)
{
    const int ranks = comm->group.ranks;
    int64_t *starts = tropic_take_array(comm, ranks + 1, sizeof *starts);
    for (int rank = comm->group.rank + 1; starts && rank <= ranks; rank++)
        starts[rank] = b_rows;
    if (tropic_allreduce(comm, TROPIC_REDUCE_SUM, ranks + 1, starts) && starts &&
        starts[ranks] != a->cols)
        tropic_note(comm, TROPIC_FAIL(TROPIC_INVALID_ARGUMENT,
                                      "the ranks' b_rows add up to %" PRId64 ", but a has %" PRId64
                                      " columns",
                                      starts[ranks], a->cols));
    return starts;
}

static tropic_range find_interior(const tropic_sparse_matrix *a, int64_t first, int64_t end)
{
    tropic_range best = {0, 0};
    for (int64_t row = 0, start = 0; row < a->rows; row++) {
        for (int64_t e = index_at(a, a->offsets, row); e < index_at(a, a->offsets, row + 1); e++)
            if (index_at(a, a->indices, e) < first || index_at(a, a->indices, e) >= end)
                start = row + 1;
        if (row + 1 - start > best.count)
            best = (tropic_range){start, row + 1 - start};
    }
    return best;
}

static void set_index(const tropic_sparse_matrix *a, int64_t at, int64_t index)
{
    if (a->index_type == TROPIC_I32)
        ((int32_t *)a->indices)[at] = (int32_t)index;
    else
        ((int64_t *)a->indices)[at] = index;
}

/* Each record is an entry's column and place. Returns the number of halo rows. */
static int64_t number_halo(tropic_comm *comm, tropic_mpi_spmm_plan *plan, tropic_record *entries,
                           int64_t count)
{
    int64_t rows = 0;
    tropic_sort_records(entries, count);
    for (int64_t i = 0; i < count; i++)
        rows += i == 0 || entries[i].key != entries[i - 1].key;
    plan->halo_rows = tropic_take_array(comm, rows, sizeof *plan->halo_rows);
    for (int64_t i = 0, row = -1; plan->halo_rows && i < count; i++) {
        row += i == 0 || entries[i].key != entries[i - 1].key;
        plan->halo_rows[row] = (int64_t)entries[i].key;
        set_index(&plan->a, entries[i].integer, row);
    }
    return rows;
}

/* Copies the pattern with its new indices, and returns the number of halo rows. */
static int64_t renumber(tropic_comm *comm, tropic_mpi_spmm_plan *plan,
                        const tropic_sparse_matrix *a)
{
    plan->interior = find_interior(a, plan->first_b_row, plan->first_b_row + plan->b_rows);
    const int64_t first = index_at(a, a->offsets, 0), end = index_at(a, a->offsets, a->rows);
    const int64_t inside = index_at(a, a->offsets, plan->interior.first);
    const int64_t outside = index_at(a, a->offsets, plan->interior.first + plan->interior.count);
    const size_t size = tropic_type_size(a->index_type);
    void *offsets = tropic_take_array(comm, a->rows + 1, size);
    plan->a = *a;
    plan->a.offsets = offsets;
    plan->a.indices = tropic_take_array(comm, end, size);
    plan->a.values = NULL;
    plan->a.count = end;
    tropic_record *entries =
        tropic_host_array(end - first - (outside - inside), sizeof *entries, "a halo's entries");
    int64_t count = 0;
    tropic_note(comm, entries ? TROPIC_OK : TROPIC_OUT_OF_MEMORY);
    if (tropic_works(comm) && entries) {
        memcpy(offsets, a->offsets, (size_t)(a->rows + 1) * size);
        for (int64_t e = first; e < end; e++)
            if (e < inside || e >= outside)
                entries[count++] = (tropic_record){(uint64_t)index_at(a, a->indices, e), {e}};
            else
                set_index(&plan->a, e, index_at(a, a->indices, e) - plan->first_b_row);
        count = number_halo(comm, plan, entries, count);
    }
    free(entries);
    return count;
}

static tropic_status build(tropic_mpi_spmm_plan *plan, const tropic_sparse_matrix *a)
{
    tropic_comm *comm = &plan->self.comm;
    TROPIC_DO(comm, check_pattern(comm, plan->semiring, a, plan->b_rows, plan->b_cols));
    const int64_t *starts = take_starts(comm, a, plan->b_rows);
    if (tropic_agree(comm)) {
        plan->first_b_row = starts[comm->group.rank];
        static const int64_t no_rows; /* for offsets that may then be NULL */
        tropic_sparse_matrix pattern = *a;
        pattern.offsets = a->rows ? a->offsets : &no_rows;
        const int64_t count = renumber(comm, plan, &pattern);
        tropic_halo_init(comm, &plan->halo, starts, plan->halo_rows, count, a->type, plan->b_cols);
    }
    if (tropic_agree(comm))
        plan->number = comm->network->grid->plans_made++;
    else
        tropic_adopt_error(comm->message);
    return comm->status;
}

tropic_status tropic_mpi_spmm_plan_create(tropic_mpi_grid *grid, tropic_context *context,
                                          tropic_semiring semiring, const tropic_sparse_matrix *a,
                                          int64_t b_rows, int64_t b_cols,
                                          tropic_mpi_spmm_plan **plan)
{
    TROPIC_TRY(tropic_check_present("tropic_mpi_spmm_plan_create: grid", grid));
    tropic_call call;
    tropic_status status = tropic_call_begin(&call, __func__, context);
    if (status == TROPIC_OK)
        status = tropic_check_present("plan", plan);
    tropic_mpi_spmm_plan *made = status ? NULL : tropic_host_zeros(1, sizeof *made, "a plan");
    if (!made)
        return tropic_call_end(&call,
                               tropic_mpi_agree(grid, status ? status : TROPIC_OUT_OF_MEMORY));
    *made = (tropic_mpi_spmm_plan){.semiring = semiring, .b_rows = b_rows, .b_cols = b_cols};
    tropic_mpi_open(&made->self, grid, context, TROPIC_OK);
    status = build(made, a);
    if (status == TROPIC_OK)
        *plan = made;
    else
        tropic_mpi_spmm_plan_destroy(made);
    return tropic_call_end(&call, status);
}

void tropic_mpi_spmm_plan_destroy(tropic_mpi_spmm_plan *plan)
{
    if (!plan)
        return;
    tropic_comm *comm = &plan->self.comm;
    tropic_call call;
    tropic_call_begin(&call, __func__, tropic_on_device(comm) ? comm->context : NULL);
    tropic_comm_close(comm);
    tropic_call_end(&call, TROPIC_OK);
    free(plan);
}

static tropic_status check_run(tropic_mpi_spmm_plan *plan, const void *values,
                               const tropic_matrix *b, tropic_mode mode, const tropic_matrix *c,
                               const tropic_matrix *witness)
{
    tropic_context *context = plan->self.comm.context;
    tropic_sparse_matrix a = plan->a;
    const tropic_matrix b_model =
        tropic_view(NULL, a.type, TROPIC_HOST, plan->b_rows, plan->b_cols);
    const tropic_matrix c_model = tropic_view(NULL, a.type, TROPIC_HOST, a.rows, plan->b_cols);
    const tropic_matrix entries = tropic_view(values, a.type, TROPIC_HOST, 1, a.count);
    const char *const names[] = {"c", "witness", "b", "values"};
    const tropic_matrix *const views[] = {c, witness, b, &entries};
    TROPIC_TRY(tropic_check_mode(mode));
    TROPIC_TRY(tropic_check_input(context, "values", &entries));
    TROPIC_TRY(tropic_check_input(context, "b", b));
    TROPIC_TRY(tropic_check_like("b", b, a.type, "the plan's", &b_model));
    TROPIC_TRY(tropic_check_output(context, "c", c));
    TROPIC_TRY(tropic_check_like("c", c, a.type, "the plan's", &c_model));
    if (witness) {
        if (a.type == TROPIC_U32 || a.type == TROPIC_U64 || a.cols > INT32_MAX)
            return TROPIC_FAIL(TROPIC_UNSUPPORTED,
                               "witness is set, but %" PRId64 " columns of type %s have none",
                               a.cols, tropic_type_name(a.type));
        TROPIC_TRY(tropic_check_output(context, "witness", witness));
        TROPIC_TRY(tropic_check_like("witness", witness, TROPIC_I32, "c", c));
    }
    for (int i = 0; i < 3; i++)
        if (views[i] && views[i]->memory != TROPIC_HOST)
            return TROPIC_FAIL(TROPIC_UNSUPPORTED,
                               "%s is in device memory, but must be on the host", names[i]);
    return tropic_check_apart(4, 2, names, views);
}

/* `whole` is the product of all this rank's rows. */
static void multiply_rows(tropic_mpi_spmm_plan *plan, tropic_sparse_product whole, int64_t first,
                          int64_t end, bool reads_halo)
{
    tropic_comm *comm = &plan->self.comm;
    tropic_context *host = tropic_owner_of(comm, TROPIC_HOST);
    tropic_product *product = &whole.product;
    if (first == end || plan->b_cols == 0)
        return;
    if (reads_halo)
        product->b = plan->halo.needed;
    else if (product->witness.data)
        product->witness_offset = (int32_t)plan->first_b_row;
    whole.a.offsets =
        (const char *)whole.a.offsets + first * (int64_t)tropic_type_size(whole.a.index_type);
    whole.a.rows = end - first;
    whole.a.cols = product->b.rows;
    product->a = tropic_view(NULL, whole.a.type, TROPIC_HOST, whole.a.rows, whole.a.cols);
    product->c = tropic_view_rows(product->c, first, end - first);
    if (product->witness.data)
        product->witness = tropic_view_rows(product->witness, first, end - first);
    TROPIC_DO(comm, host->backend->multiply_sparse(host, &whole));
    if (!reads_halo || !product->witness.data || !tropic_works(comm))
        return;
    for (int64_t row = 0; row < end - first; row++)
        for (int64_t col = 0; col < plan->b_cols; col++) {
            int32_t *k = tropic_view_at(&product->witness, row, col);
            *k = *k < 0 ? *k : (int32_t)plan->halo_rows[*k];
        }
}

tropic_status tropic_mpi_spmm(tropic_mpi_spmm_plan *plan, const void *values,
                              const tropic_matrix *b, tropic_mode mode, const tropic_matrix *c,
                              const tropic_matrix *witness)
{
    TROPIC_TRY(tropic_check_present("tropic_mpi_spmm: plan", plan));
    tropic_comm *comm = &plan->self.comm;
    tropic_sign(tropic_signature_of(comm), NULL, "the number of the plan", plan->number);
    tropic_sign(tropic_signature_of(comm), NULL, "mode", mode);
    tropic_call call;
    comm->status = TROPIC_OK;
    comm->group.failed = false;
    tropic_note(comm, tropic_call_begin(&call, __func__, comm->context));
    TROPIC_DO(comm, check_run(plan, values, b, mode, c, witness));
    tropic_comm_drain(comm);
    if (tropic_agree(comm)) {
        tropic_sparse_product whole = {{plan->semiring, mode == TROPIC_ACCUMULATE, .b = *b, .c = *c,
                                        .witness = witness ? *witness : (tropic_matrix){0}},
                                       plan->a};
        const int64_t first = plan->interior.first, end = first + plan->interior.count;
        whole.a.values = values;
        tropic_halo_start(comm, &plan->halo, b);
        multiply_rows(plan, whole, first, end, false);
        tropic_mpi_wait(comm, NULL);
        multiply_rows(plan, whole, 0, first, true);
        multiply_rows(plan, whole, end, plan->a.rows, true);
    }
    if (!tropic_agree(comm))
        tropic_adopt_error(comm->message);
    return tropic_call_end(&call, comm->status);
}
