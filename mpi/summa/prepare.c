/* From operands to a schedule that suits every rank, and its buffers. */
#include "mpi/summa/summa.h"

#include "core/view.h"
#include "mpi/summa/probe.h"

#include <math.h>

/* What may differ between ranks, but goes into the schedule. Each is agreed as its maximum. */
enum {
    ON_DEVICE,
    ON_HOST,
    SHARERS,
    FACTORS_ON_HOST,
    C_ON_HOST,
    MINUS_THREADS,
    MINUS_OWN_ROOM,
    MINUS_WHOLE_ROOM,
    BY_COLUMNS,
    FACTS = BY_COLUMNS + TROPIC_FACTORS
};

static int64_t usable(double bytes)
{
    return (int64_t)fmin(bytes * 7 / 8, 0x1p62);
}

static void gather_facts(tropic_comm *comm, const tropic_operands *operands, int64_t facts[FACTS])
{
    const bool on_device = tropic_on_device(comm);
    facts[ON_DEVICE] = on_device;
    facts[ON_HOST] = !on_device;
    facts[SHARERS] = on_device ? comm->device_sharers : 1;
    facts[FACTORS_ON_HOST] = false;
    facts[C_ON_HOST] = on_device && operands->c.planes[TROPIC_VALUES].local.memory == TROPIC_HOST;
    facts[MINUS_THREADS] = -tropic_context_threads(&comm->host);
    facts[MINUS_OWN_ROOM] = -usable(tropic_device_room(comm));
    facts[MINUS_WHOLE_ROOM] =
        -usable(on_device ? comm->device_bytes - comm->held.bytes[TROPIC_DEVICE] : INFINITY);
    for (int f = 0; f < TROPIC_FACTORS; f++) {
        facts[FACTORS_ON_HOST] |= on_device && operands->factors[f].local.memory == TROPIC_HOST;
        facts[BY_COLUMNS + f] = tropic_view_is_by_columns(&operands->factors[f].local);
    }
    tropic_allreduce(comm, TROPIC_REDUCE_MAX, FACTS, facts);
}

/* A context's own cap may be all that limits it, and then its ranks do not compete. */
static tropic_status schedule_within(tropic_summa *summa, int64_t own_room, int64_t whole_room)
{
    summa->problem.device_bytes = own_room;
    if (tropic_choose_schedule(&summa->problem, &summa->schedule) == TROPIC_OK)
        return TROPIC_OK;
    summa->problem.device_bytes = whole_room;
    const tropic_status status = tropic_choose_schedule(&summa->problem, &summa->schedule);
    return status == TROPIC_OK ? status : tropic_explain_no_schedule(&summa->problem, status);
}

bool tropic_summa_prepare(tropic_comm *comm, tropic_summa *summa, const tropic_operands *operands,
                          const tropic_mpi_gemm_options *options)
{
    const tropic_dist_matrix *c = &operands->c.planes[TROPIC_VALUES];
    const tropic_mpi_grid *grid = comm->network->grid;
    int64_t facts[FACTS];
    gather_facts(comm, operands, facts);
    for (int f = 0; f < TROPIC_FACTORS; f++)
        summa->by_columns[f] = facts[BY_COLUMNS + f];
    summa->problem = (tropic_problem){
        .ranks = comm->group.ranks,
        .threads = (int)-facts[MINUS_THREADS],
        .message_bytes = grid->message_bytes,
        .type = c->local.type,
        .factors = {operands->factors[0].distribution, operands->factors[1].distribution},
        .c = c->distribution,
        .witness = options->witness != NULL,
        .on_device = facts[ON_DEVICE],
        .all_on_device = !facts[ON_HOST],
        .queued = tropic_transport_of(comm, !facts[ON_HOST])->is_queued,
        .on_one_node = grid->info.node_ranks == grid->info.ranks,
        .device_sharers = (int)facts[SHARERS],
        .factors_on_host = facts[FACTORS_ON_HOST],
        .c_on_host = facts[C_ON_HOST],
        .slab = tropic_slab_elements(grid, c->local.type),
        .options = *options};
    if (comm->status == TROPIC_OK)
        tropic_note(comm, schedule_within(summa, -facts[MINUS_OWN_ROOM], -facts[MINUS_WHOLE_ROOM]));
    if (summa->may_probe && comm->status == TROPIC_OK && comm->group.ranks > 1 &&
        tropic_cost_seconds(&summa->schedule.cost) >= TROPIC_PROBE_PAYS_FROM_SECONDS) {
        tropic_probe_machine(comm, summa->semiring, &summa->problem);
        TROPIC_DO(comm, schedule_within(summa, -facts[MINUS_OWN_ROOM], -facts[MINUS_WHOLE_ROOM]));
    }
    if (comm->status == TROPIC_OK)
        tropic_summa_init(comm, summa, operands);
    return tropic_agree(comm) && !comm->dry;
}

static int64_t share_bytes(const tropic_dist_matrix *matrix)
{
    return tropic_distribution_largest_share(&matrix->distribution, INT64_MAX, INT64_MAX) *
           (int64_t)tropic_type_size(matrix->local.type);
}

void tropic_summa_multiply(tropic_comm *comm, const tropic_dist_product *product)
{
    /* Room for panels and partial results, in step with what the operands take. A sparse product
     * is so quick that its reduction must not be cut into many slabs. */
    enum { LEAST_BYTES = 16 << 20, SPARSE_BYTES = 96 << 20, ROOM_PER_C = 2, B_PER_ROOM = 16 };
    const bool sparse = product->kind == TROPIC_SPARSE_A;
    const tropic_mpi_matrix asks_for_witness = {0};
    const tropic_mpi_gemm_options options = {.witness =
                                                 product->witness.data ? &asks_for_witness : NULL,
                                             .method = sparse ? TROPIC_MPI_KEEP_B : TROPIC_MPI_AUTO,
                                             .panel_width = sparse ? INT64_MAX : product->width,
                                             .memory_limit = (sparse ? SPARSE_BYTES : LEAST_BYTES) +
                                                             ROOM_PER_C * share_bytes(&product->c) +
                                                             share_bytes(&product->b) / B_PER_ROOM};
    const tropic_operands operands = {{product->a, tropic_dist_transposed(&product->b)},
                                      {{product->c, {product->c.distribution, product->witness}}}};
    tropic_summa summa = {.semiring = product->semiring, .kind = product->kind};
    if (tropic_summa_prepare(comm, &summa, &operands, &options))
        tropic_summa_run(comm, &summa, &operands);
    tropic_agree(comm);
}
