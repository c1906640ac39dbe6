#include "mpi/summa/probe.h"

#include "core/view.h"

#include <math.h>
#include <omp.h>

enum { TRIES = 3 };

typedef void trial_function(tropic_comm *comm, void *argument);

/* All ranks run it at once, as they will in the product, and the slowest counts. */
static double seconds_for_each(tropic_comm *comm, trial_function *trial, void *argument,
                               double count)
{
    const double unit = 1e-18; /* so that the time of one update is a large integer */
    double best = 1;
    for (int try = 0; try < TRIES && tropic_agree(comm); try++) {
        const double start = omp_get_wtime();
        trial(comm, argument);
        TROPIC_DO(comm, comm->context->backend->finish(comm->context));
        const double seconds = fmin((omp_get_wtime() - start) / count, 1);
        best = fmin(best, unit * (double)tropic_reduced(comm, TROPIC_REDUCE_MAX,
                                                        (int64_t)(seconds / unit) + 1));
    }
    return best;
}

static tropic_matrix take_filled(tropic_comm *comm, tropic_semiring semiring, tropic_type type,
                                 int64_t rows, int64_t cols)
{
    const tropic_matrix taken = tropic_take_matrix(comm, type, tropic_own_memory(comm), rows, cols);
    TROPIC_DO(comm,
              comm->context->backend->fill(comm->context, tropic_one_of(semiring, type), &taken));
    return taken;
}

/* ---- The kernel ---- */

static void multiply(tropic_comm *comm, void *product)
{
    tropic_multiply_locally(comm, comm->context, product);
}

/* About 5 ms, which is more than a turn on a GPU that ranks share. */
static double measure_update_rate(tropic_comm *comm, tropic_semiring semiring,
                                  const tropic_problem *problem)
{
    enum { GPU_SIDE = 4096, SIDE_FOR_A_THREAD = 768, CPU_TERMS = 512 };
    const bool on_device = tropic_on_device(comm);
    const int64_t side =
        on_device ? GPU_SIDE
                  : SIDE_FOR_A_THREAD * (int64_t)sqrt(tropic_context_threads(comm->context));
    const int64_t terms = on_device ? GPU_SIDE : CPU_TERMS;
    tropic_product product = {.semiring = semiring, .prune = TROPIC_PRUNE_OFF};
    product.a = take_filled(comm, semiring, problem->type, side, terms);
    product.b = tropic_view_reshaped(product.a, terms, side);
    product.c = take_filled(comm, semiring, problem->type, side, side);
    if (problem->witness)
        product.witness = tropic_take_matrix(comm, TROPIC_I32, tropic_own_memory(comm), side, side);
    return 1 / seconds_for_each(comm, multiply, &product, (double)(side * side * terms));
}

/* ---- The links: a step's two broadcasts, by the product's own transport ---- */

typedef struct links {
    tropic_broadcast broadcasts[TROPIC_FACTORS];
    tropic_matrix source, panels[TROPIC_FACTORS];
} links;

static void broadcast(tropic_comm *comm, void *argument)
{
    links *self = argument;
    for (int f = 0; f < TROPIC_FACTORS; f++) {
        tropic_broadcast_start(comm, &self->broadcasts[f], comm->context, 0,
                               tropic_view_reshaped(self->panels[f], 1, self->source.cols));
        tropic_broadcast_supply(comm, &self->broadcasts[f], &self->source);
        tropic_broadcast_send(comm, 1, &self->broadcasts[f]);
    }
    for (int f = 0; f < TROPIC_FACTORS; f++)
        tropic_broadcast_finish(comm, &self->broadcasts[f], comm->context);
}

/* Solves the model's formula for a tiny panel and for a large one. */
static void measure_links(tropic_comm *comm, const tropic_problem *problem,
                          tropic_measurements *found)
{
    const tropic_mpi_grid *grid = comm->network->grid;
    const tropic_line lines[] = {tropic_mpi_grid_row(grid), tropic_mpi_grid_col(grid)};
    const int64_t bytes = problem->on_device ? 16 << 20 : 2 << 20;
    links self = {.source = take_filled(comm, TROPIC_OR_AND, TROPIC_BOOL, 1, bytes)};
    double hops = 0, carried = 0, staging = 0;
    for (int f = 0; f < TROPIC_FACTORS; f++) {
        self.panels[f] = tropic_take_matrix(comm, TROPIC_BOOL, tropic_own_memory(comm), 1, bytes);
        tropic_broadcast_init(comm, &self.broadcasts[f], lines[f], bytes,
                              tropic_transport_of(comm, problem->all_on_device), false);
        double staged;
        const tropic_broadcast_cost cost =
            tropic_model_broadcast(problem, lines[f].count, (double)bytes, &staged);
        hops += cost.hops;
        carried += cost.bytes;
        staging += lines[f].count > 1 ? staged : 0;
    }
    const double large = seconds_for_each(comm, broadcast, &self, 1e3) * 1e3;
    self.source.cols = 1;
    found->latency = seconds_for_each(comm, broadcast, &self, hops);
    found->bandwidth = carried / fmax(large - hops * found->latency - staging, large / 4);
}

void tropic_probe_machine(tropic_comm *comm, tropic_semiring semiring, tropic_problem *problem)
{
    tropic_mpi_gemm_options *options = &problem->options;
    tropic_measurements *known = &comm->network->grid->measured, found = *known;
    const tropic_mark mark = comm->held;
    const int64_t link_key = 1 + problem->on_device + problem->all_on_device +
                             4 * (int64_t)comm->network->grid->info.transport;
    const int64_t kernel_key = link_key + ((int64_t)problem->witness << 8) +
                               ((int64_t)problem->type << 16) + ((int64_t)semiring << 24) +
                               ((int64_t)problem->threads << 32);
    if (options->update_rate == 0 && found.kernel_key != kernel_key) {
        found.update_rate = measure_update_rate(comm, semiring, problem);
        found.kernel_key = kernel_key;
    }
    if ((options->bandwidth == 0 || options->latency == 0) && found.link_key != link_key) {
        measure_links(comm, problem, &found);
        found.link_key = link_key;
    }
    const bool measured = !tropic_recover(comm, TROPIC_OUT_OF_MEMORY) && comm->status == TROPIC_OK;
    tropic_release(comm, mark);
    if (!measured)
        return;
    *known = found;
    options->update_rate = options->update_rate > 0 ? options->update_rate : found.update_rate;
    options->bandwidth = options->bandwidth > 0 ? options->bandwidth : found.bandwidth;
    options->latency = options->latency > 0 ? options->latency : found.latency;
}
