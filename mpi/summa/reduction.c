#include "mpi/summa/reduction.h"

#include "core/view.h"
#include "mpi/comm/cliques.h"

#include <omp.h>

/* Partial results hold no NaN, and a bool is 0 or 1. NCCL lacks 16-bit integers and bitwise or. */
static bool has_exact_reduction(tropic_type type)
{
    return type == TROPIC_BOOL || (!tropic_type_is_logical(type) && tropic_type_size(type) >= 4);
}

static void init_inflow(tropic_comm *comm, tropic_reduction *reduction,
                        const tropic_problem *problem, int index, tropic_type type, int64_t bytes)
{
    const tropic_schedule *schedule = reduction->schedule;
    tropic_distribution from = schedule->work;
    from.first_rank = index / reduction->planes * schedule->layer_step;
    const bool sends = tropic_distribution_part(&from, comm->group.rank).row >= 0;
    tropic_redistribution spare;
    tropic_redistribution_init(comm, reduction->inflows ? &reduction->inflows[index] : &spare,
                               &from, &problem->c, schedule->slab_rows, schedule->slab_cols, type,
                               tropic_transport_of(comm, reduction->on_device),
                               sends && tropic_on_device(comm));
    void *data = reduction->on_device ? tropic_take(comm, TROPIC_DEVICE, bytes)
                                      : tropic_take_pinned(comm, bytes);
    if (reduction->received)
        reduction->received[index] =
            tropic_view(data, type, reduction->on_device ? TROPIC_DEVICE : TROPIC_HOST, 0, 0);
}

void tropic_reduction_init(tropic_comm *comm, tropic_reduction *reduction,
                           const tropic_problem *problem, const tropic_schedule *schedule,
                           tropic_semiring semiring, bool accumulate, tropic_memory memory)
{
    const int depth = schedule->terms.parts, planes = problem->witness ? 2 : 1;
    const int step = schedule->layer_step, layer = comm->group.rank / step % depth;
    const bool on_device = tropic_reduces_on_device(problem);
    *reduction = (tropic_reduction){
        .schedule = schedule,
        .semiring = semiring,
        .accumulate = accumulate,
        .on_device = on_device,
        .folds = on_device && depth > 1 && planes == 1 && has_exact_reduction(problem->type),
        .sums_in_c = !accumulate && planes == 1 && !on_device && memory == TROPIC_HOST,
        .planes = planes,
        .fibre = {comm->group.rank - layer * step, step, depth, layer}};
    reduction->inflows =
        tropic_take_array(comm, (int64_t)depth * planes, sizeof *reduction->inflows);
    reduction->received = tropic_take_array(comm, (int64_t)depth * planes, sizeof(tropic_matrix));
    if (reduction->folds) {
        reduction->computed = tropic_take_event(comm);
        tropic_cliques_ask(comm, reduction->fibre);
    }
    for (int plane = 0; plane < planes; plane++) {
        const tropic_type type = plane == TROPIC_VALUES ? problem->type : TROPIC_I32;
        const int64_t bytes = tropic_distribution_largest_share(&problem->c, schedule->slab_rows,
                                                                schedule->slab_cols) *
                              (int64_t)tropic_type_size(type);
        if (memory == TROPIC_DEVICE && accumulate && !on_device)
            reduction->uploads[plane] = tropic_take(comm, TROPIC_DEVICE, bytes);
        for (int from = 0; from < depth; from++)
            init_inflow(comm, reduction, problem, from * planes + plane, type, bytes);
    }
}

/* Packs one plane of a window, on its way from one layer. */
static void pack_inflow(tropic_comm *comm, tropic_reduction *reduction, int layer, int plane,
                        const tropic_result *partial, const tropic_result *c, tropic_window window)
{
    const int rank = comm->group.rank, index = layer * reduction->planes + plane;
    tropic_matrix *received = &reduction->received[index];
    tropic_dist_matrix from = tropic_dist_window(&partial->planes[plane], rank, window);
    if (layer != reduction->fibre.me) {
        from.distribution.first_rank = layer * reduction->fibre.step;
        from.local = tropic_view(NULL, received->type, TROPIC_HOST, 0, 0);
    }
    tropic_dist_matrix to = tropic_dist_window(&c->planes[plane], rank, window);
    *received = tropic_view_reshaped(*received, to.local.rows, to.local.cols);
    if (layer > 0 || !reduction->sums_in_c)
        to.local = *received;
    tropic_redistribution_pack(comm, &reduction->inflows[index], &from, &to);
}

/* A layer's terms are in ascending order, so its smallest witness stays the smallest. */
static void make_witnesses_global(const tropic_axis *terms, int layer, const tropic_matrix *plane)
{
    int32_t *witnesses = plane->data;
    for (int64_t i = 0; terms->parts > 1 && i < plane->rows * plane->cols; i++)
        if (witnesses[i] >= 0)
            witnesses[i] = (int32_t)tropic_axis_global(terms, layer, witnesses[i]);
}

static void add(tropic_comm *comm, const tropic_reduction *reduction,
                const tropic_matrix from[TROPIC_PLANES], const tropic_matrix to[TROPIC_PLANES])
{
    tropic_context *worker = to[0].memory == TROPIC_HOST ? &comm->host : comm->context;
    const bool witness = reduction->planes > TROPIC_WITNESSES;
    const double start = omp_get_wtime();
    TROPIC_DO(comm,
              worker->backend->add(worker, reduction->semiring, &from[TROPIC_VALUES],
                                   witness ? &from[TROPIC_WITNESSES] : NULL, &to[TROPIC_VALUES],
                                   witness ? &to[TROPIC_WITNESSES] : NULL));
    comm->network->tally.packing += omp_get_wtime() - start;
}

/* The first layer has come into `sum`. */
static void sum_layers(tropic_comm *comm, const tropic_reduction *reduction,
                       tropic_matrix sum[TROPIC_PLANES])
{
    const tropic_axis *terms = &reduction->schedule->terms;
    for (int layer = 0; layer < terms->parts; layer++) {
        tropic_matrix next[TROPIC_PLANES] = {{0}};
        for (int plane = 0; plane < reduction->planes; plane++) {
            const int index = layer * reduction->planes + plane;
            tropic_redistribution_finish(comm, &reduction->inflows[index]);
            next[plane] = reduction->received[index];
        }
        if (reduction->planes > TROPIC_WITNESSES && !reduction->on_device &&
            comm->status == TROPIC_OK)
            make_witnesses_global(terms, layer, &next[TROPIC_WITNESSES]);
        if (layer > 0)
            add(comm, reduction, next, sum);
    }
}

static void store(tropic_comm *comm, const tropic_reduction *reduction,
                  tropic_matrix sum[TROPIC_PLANES], const tropic_result *result,
                  tropic_window window)
{
    tropic_matrix c[TROPIC_PLANES] = {{0}};
    for (int plane = 0; plane < reduction->planes; plane++)
        c[plane] = tropic_dist_window(&result->planes[plane], comm->group.rank, window).local;
    if (tropic_view_is_empty(&c[TROPIC_VALUES]))
        return;
    for (int plane = 0; plane < reduction->planes; plane++) {
        if (!reduction->accumulate) {
            tropic_mpi_copy(comm, comm->context, &sum[plane], &c[plane]);
        } else if (c[plane].memory != sum[plane].memory) {
            const tropic_matrix upload = tropic_view(reduction->uploads[plane], c[plane].type,
                                                     TROPIC_DEVICE, c[plane].rows, c[plane].cols);
            tropic_mpi_copy(comm, comm->context, &sum[plane], &upload);
            sum[plane] = upload;
        }
    }
    tropic_context *worker = c[0].memory == TROPIC_HOST ? &comm->host : comm->context;
    if (reduction->accumulate) {
        /* The old C has the witness -1, which wins a tie. */
        if (reduction->planes > TROPIC_WITNESSES)
            TROPIC_DO(comm, worker->backend->fill(worker, (tropic_scalar){.i32 = -1},
                                                  &c[TROPIC_WITNESSES]));
        add(comm, reduction, sum, c);
    }
    /* The next slab arrives in the buffers that a device is copying from. */
    if (!reduction->on_device)
        TROPIC_DO(comm, worker->backend->finish(worker));
}

static void reduce_slab(tropic_comm *comm, tropic_reduction *reduction,
                        const tropic_result *partial, const tropic_result *c, tropic_window slab)
{
    const int depth = reduction->fibre.count;
    for (int layer = 0; layer < depth; layer++)
        for (int plane = 0; plane < reduction->planes; plane++)
            pack_inflow(comm, reduction, layer, plane, partial, c, slab);
    tropic_redistribution_exchange(comm, depth * reduction->planes, reduction->inflows);
    tropic_matrix sum[TROPIC_PLANES] = {reduction->received[0],
                                        reduction->received[reduction->planes - 1]};
    if (reduction->sums_in_c)
        sum[0] = tropic_dist_window(&c->planes[TROPIC_VALUES], comm->group.rank, slab).local;
    sum_layers(comm, reduction, sum);
    if (!reduction->sums_in_c)
        store(comm, reduction, sum, c, slab);
}

/* The rows of a slab whose sum a layer gets. */
static tropic_window part_for(const tropic_reduction *reduction, int layer, tropic_window slab)
{
    const int64_t first = slab.rows * layer / reduction->fibre.count;
    const int64_t end = slab.rows * (layer + 1) / reduction->fibre.count;
    return (tropic_window){slab.row + first, slab.col, end - first, slab.cols};
}

/* Sums whole rows, which are contiguous, and so the slabs beside this one too. */
static void fold_rows(tropic_comm *comm, const tropic_reduction *reduction,
                      const tropic_dist_matrix *partial, tropic_window slab)
{
    const tropic_collective_kind kind = tropic_sum_of(reduction->semiring) == TROPIC_OP_MIN
                                            ? TROPIC_REDUCE_TO_MIN
                                            : TROPIC_REDUCE_TO_MAX;
    slab.cols = partial->distribution.cols.size;
    tropic_mpi_record(comm, comm->context, reduction->computed);
    tropic_mpi_queue_after(comm, comm->network->wire, reduction->computed);
    tropic_clique *clique = tropic_group_begin(comm, reduction->fibre);
    for (int layer = 0; layer < reduction->fibre.count; layer++) {
        const tropic_matrix rows =
            tropic_dist_window(partial, comm->group.rank, part_for(reduction, layer, slab)).local;
        const int64_t bytes = tropic_view_bytes(&rows);
        tropic_group_post(comm, clique,
                          (tropic_collective){kind, rows.data, bytes, layer, rows.type});
        comm->network->tally.bytes_sent += layer == reduction->fibre.me ? 0 : bytes;
    }
    tropic_group_end(comm, clique);
}

static void fold_slab(tropic_comm *comm, tropic_reduction *reduction, const tropic_result *partial,
                      const tropic_result *c, tropic_window slab)
{
    const int depth = reduction->fibre.count;
    if (slab.col == 0)
        fold_rows(comm, reduction, &partial->planes[TROPIC_VALUES], slab);
    for (int layer = 0; layer < depth; layer++)
        pack_inflow(comm, reduction, layer, TROPIC_VALUES, partial, c,
                    part_for(reduction, layer, slab));
    tropic_redistribution_exchange(comm, depth, reduction->inflows);
    for (int layer = 0; layer < depth; layer++) {
        tropic_matrix sum[TROPIC_PLANES] = {reduction->received[layer]};
        tropic_redistribution_finish(comm, &reduction->inflows[layer]);
        store(comm, reduction, sum, c, part_for(reduction, layer, slab));
    }
}

void tropic_reduce(tropic_comm *comm, tropic_reduction *reduction, const tropic_result *partial,
                   const tropic_result *c)
{
    const tropic_schedule *schedule = reduction->schedule;
    for (tropic_window slab = {0};
         tropic_next_window(&c->planes[TROPIC_VALUES].distribution, schedule->slab_rows,
                            schedule->slab_cols, &slab) &&
         !comm->network->grid->broken;)
        (reduction->folds ? fold_slab : reduce_slab)(comm, reduction, partial, c, slab);
}
