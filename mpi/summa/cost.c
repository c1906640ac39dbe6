/* The cost model: the time and memory of a schedule on its busiest rank. docs/performance-mpi.md
 * has the formulas, and compares them with runs. */
#include "core/arithmetic.h"
#include "core/check.h"
#include "mpi/summa/schedule.h"

#include <math.h>
#include <string.h>

enum { CPU_KERNEL_DEPTH = 512, RING_CHUNK_BYTES = 512 << 10 };

/* Bytes a second between pinned host memory and a device. */
#define STAGING_RATE 5e10

typedef struct machine {
    double update_rate, bandwidth, latency;
    double copy_rate;    /* bytes a second, in host memory */
    double memory_rate;  /* bytes a second that a product can stream from the context's memory */
    double upload_rate;  /* bytes a second, from the caller's host memory to a device */
    double step_seconds; /* the fixed cost of one local product */
} machine;

double tropic_model_update_rate(bool on_device, tropic_type type, int threads)
{
    const double words = (double)tropic_type_size(type) / 4;
    return on_device ? 1.6e13 / (words > 1 ? 3 : words) : 4e10 * threads / words;
}

static machine machine_of(const tropic_problem *problem)
{
    const tropic_mpi_gemm_options *given = &problem->options;
    const double threads = problem->threads;
    machine model = {.update_rate = tropic_model_update_rate(problem->on_device, problem->type,
                                                             problem->threads),
                     .bandwidth = 1e10,
                     .latency = 5e-6,
                     .copy_rate = 8e9,
                     .memory_rate = 1.5e10 * sqrt(threads),
                     .upload_rate = 1e10,
                     .step_seconds = 2e-6};
    if (problem->on_device) {
        model.update_rate /= fmax(problem->device_sharers, 1);
        model.memory_rate = 3e12;
        model.step_seconds = 3e-5;
    }
    model.update_rate = given->update_rate > 0 ? given->update_rate : model.update_rate;
    model.bandwidth = given->bandwidth > 0 ? given->bandwidth : model.bandwidth;
    model.latency = given->latency > 0 ? given->latency : model.latency;
    return model;
}

/* What the terms of the model have in common. */
typedef struct pricing {
    const tropic_problem *problem;
    const tropic_schedule *schedule;
    machine model;
    double size, result_size; /* bytes in an element of a factor, and of C with its witness */
    double passes, steps;     /* steps in each pass */
    double pieces;            /* in each panel, for the factor that has fewer */
    double terms;             /* a layer's terms in each pass */
    double transfer;          /* seconds that one pass's panels take to travel */
    tropic_cost cost;
} pricing;

static double share_of(const tropic_axis *axis, int64_t length)
{
    return (double)tropic_axis_largest_share(axis, length);
}

/* Ranks go through windows in step, so each window takes as long as its largest share. */
static double sum_of_shares(const tropic_axis *axis, int64_t length)
{
    const int64_t whole_windows = axis->size / length;
    return (double)whole_windows * share_of(axis, length) + share_of(axis, axis->size % length);
}

static double count_steps(const tropic_problem *problem, const tropic_schedule *schedule)
{
    const int64_t k = schedule->terms.size, stride = tropic_schedule_stride(schedule);
    int64_t blocks[TROPIC_FACTORS];
    for (int f = 0; f < TROPIC_FACTORS; f++)
        blocks[f] =
            schedule->aligned[f] && !schedule->resident[f]
                ? problem->factors[f].cols.block * tropic_schedule_pieces(problem, schedule, f)
                : tropic_max(k, 1);
    const int64_t fine = tropic_min(blocks[0], blocks[1]),
                  coarse = tropic_max(blocks[0], blocks[1]);
    const int64_t steps = k / fine * tropic_ceil_div(fine, stride) +
                          tropic_ceil_div(k % fine, stride) + (coarse % fine ? k / coarse : 0);
    return (double)tropic_max(steps, 1);
}

/* NCCL broadcasts round a ring. */
tropic_broadcast_cost tropic_model_broadcast(const tropic_problem *problem, int ranks, double bytes,
                                             double *staging)
{
    *staging = problem->on_device && !problem->queued ? 2 * bytes / STAGING_RATE : 0;
    if (problem->queued && ranks > 1)
        return (tropic_broadcast_cost){bytes + (ranks - 2) * fmin(bytes, RING_CHUNK_BYTES),
                                       ranks - 1, 1};
    return tropic_price_broadcast(ranks, bytes, problem->message_bytes,
                                  problem->all_on_device && !problem->on_one_node);
}

/* Pieces follow each other, and are staged while others travel. */
static double broadcast_seconds(const pricing *price, int ranks, double bytes, double pieces)
{
    const machine *model = &price->model;
    double staging;
    const tropic_broadcast_cost cost =
        tropic_model_broadcast(price->problem, ranks, bytes / pieces, &staging);
    const double others = ranks > 1 ? bytes - bytes / pieces : 0;
    return (cost.bytes + others) / model->bandwidth + cost.hops * model->latency + staging +
           (pieces - 1) * model->step_seconds;
}

/* Where a transport packs, and how fast. */
static double *pack_bytes(pricing *price, bool queued)
{
    return queued ? &price->cost.device_bytes : &price->cost.host_bytes;
}

static double pack_rate(const pricing *price, bool queued)
{
    enum { PASSES = 4 }; /* two copies, which read and write */
    return queued ? price->model.memory_rate / PASSES : price->model.copy_rate;
}

static void price_redistribution(pricing *price, int f, int64_t pass, double panel_bytes,
                                 double bytes)
{
    const tropic_distribution *factor = &price->problem->factors[f];
    const int64_t stride = tropic_schedule_stride(price->schedule);
    const double out_panel =
        (double)tropic_distribution_largest_share(factor, pass, stride) * price->size;
    const double out_bytes =
        share_of(&factor->rows, pass) * share_of(&factor->cols, INT64_MAX) * price->size;
    /* A step waits for its fullest sender and for its root, though these take turns. */
    const double serial = fmax(out_panel * price->steps, bytes);
    const double work = out_panel * price->steps + bytes;
    const double roots = tropic_schedule_layer(price->schedule, f).cols.parts;
    const bool queued = price->problem->queued;
    const double rate = pack_rate(price, queued);
    price->transfer +=
        serial / price->model.bandwidth + price->steps * 2 * price->model.latency + work / rate;
    price->cost.packing += price->passes * (out_bytes + bytes / roots) / rate;
    price->cost.bytes_sent += price->passes * out_bytes * (1 - 1.0 / price->problem->ranks);
    *pack_bytes(price, queued) +=
        panel_bytes + out_panel + (price->problem->on_device ? fmax(panel_bytes, out_panel) : 0);
}

static void price_factor(pricing *price, int f)
{
    const tropic_schedule *schedule = price->schedule;
    const tropic_problem *problem = price->problem;
    const tropic_distribution layer = tropic_schedule_layer(schedule, f);
    const int64_t pass = f == 0 ? schedule->pass_rows : schedule->pass_cols;
    const double line_bytes = share_of(&layer.rows, pass) * price->size;
    const double panel_bytes = line_bytes * (double)schedule->width;
    const double bytes = line_bytes * price->terms;
    const int ranks = layer.cols.parts;
    price->cost.compute += price->passes * bytes / price->model.memory_rate;
    if (schedule->resident[f] && problem->factors_on_host)
        price->cost.compute += price->passes * bytes / price->model.upload_rate;
    if (schedule->resident[f] || (schedule->aligned[f] && ranks == 1 && !problem->factors_on_host))
        return;

    const double slots = price->steps > 1 ? 2 : 1;
    price->cost.host_bytes +=
        problem->queued && !problem->factors_on_host ? 0 : slots * panel_bytes;
    /* A device also needs room to pack a panel for its kernels. */
    price->cost.device_bytes += problem->on_device ? (slots + 1) * panel_bytes : 0;
    const double pieces = tropic_schedule_pieces(problem, schedule, f);
    price->pieces = fmin(price->pieces, pieces);
    if (!tropic_schedule_fans_out(problem, schedule, f))
        price->transfer +=
            price->steps * broadcast_seconds(price, ranks, bytes / price->steps, pieces);
    price->cost.bytes_sent += price->passes * bytes * (ranks - 1) / ranks;
    /* On shared memory and on sockets, receiving takes the processor away from the product. */
    if (!problem->on_device)
        price->cost.waiting += price->passes * bytes * (ranks - 1) / ranks / price->model.copy_rate;
    if (!schedule->aligned[f])
        price_redistribution(price, f, pass, panel_bytes, bytes);
    else if (!problem->on_device || problem->factors_on_host)
        price->cost.packing += price->passes * bytes / ranks / price->model.copy_rate;
}

static void price_reduction(pricing *price, double area)
{
    const tropic_schedule *schedule = price->schedule;
    const tropic_problem *problem = price->problem;
    const int64_t rows = schedule->slab_rows, cols = schedule->slab_cols;
    const double depth = schedule->terms.parts;
    const double slabs = price->passes * (double)tropic_ceil_div(schedule->pass_rows, rows) *
                         (double)tropic_ceil_div(schedule->pass_cols, cols);
    const double out =
        (double)tropic_distribution_largest_share(&schedule->work, rows, cols) * price->result_size;
    const double in =
        (double)tropic_distribution_largest_share(&problem->c, rows, cols) * price->result_size;
    price->cost.waiting +=
        slabs * (fmax(out, depth * in) / price->model.bandwidth + depth * price->model.latency);
    const bool queued = tropic_reduces_on_device(problem);
    price->cost.packing += slabs * ((out + 2 * depth * in) / pack_rate(price, queued) +
                                    (queued ? depth * price->model.step_seconds : 0));
    price->cost.bytes_sent += area * price->result_size * (1 - 1.0 / problem->ranks);
    *pack_bytes(price, queued) += out + 2 * depth * in + (problem->on_device ? fmax(out, in) : 0) +
                                  (queued ? (depth - 1) * in : 0);
    price->cost.device_bytes += problem->on_device ? in : 0;
}

static void price_result(pricing *price, double area)
{
    const tropic_schedule *schedule = price->schedule;
    const tropic_problem *problem = price->problem;
    const double pass_bytes = (double)tropic_distribution_largest_share(
                                  &schedule->work, schedule->pass_rows, schedule->pass_cols) *
                              price->result_size;
    if (schedule->method != TROPIC_MPI_KEEP_C) {
        *(problem->on_device ? &price->cost.device_bytes : &price->cost.host_bytes) += pass_bytes;
        price_reduction(price, area);
    } else if (problem->c_on_host && problem->ranks > 1) {
        price->cost.device_bytes += pass_bytes;
        price->cost.mirror_bytes = pass_bytes;
        price->cost.packing += area * price->result_size / price->model.upload_rate;
    }
}

void tropic_price_schedule(const tropic_problem *problem, tropic_schedule *schedule)
{
    const double size = (double)tropic_type_size(problem->type);
    pricing price = {.problem = problem,
                     .schedule = schedule,
                     .model = machine_of(problem),
                     .size = size,
                     .result_size = size + (problem->witness ? (double)sizeof(int32_t) : 0),
                     .passes = (double)tropic_schedule_passes(schedule),
                     .steps = count_steps(problem, schedule),
                     .pieces = TROPIC_MOST_PIECES,
                     .terms = sum_of_shares(&schedule->terms, tropic_schedule_stride(schedule))};
    const double area = sum_of_shares(&schedule->work.rows, schedule->pass_rows) *
                        sum_of_shares(&schedule->work.cols, schedule->pass_cols);
    /* Each step reads and writes C once. The CPU's kernel does that for every few hundred terms
     * anyway, which its rate includes. */
    const double sweeps_in_rate = problem->on_device ? 1 : fmax(price.terms / CPU_KERNEL_DEPTH, 1);
    price.cost.compute = area * price.terms / price.model.update_rate +
                         fmax(price.steps - sweeps_in_rate, 0) * 2 * area * price.result_size /
                             price.model.memory_rate +
                         price.passes * price.steps * price.model.step_seconds;
    for (int f = 0; f < TROPIC_FACTORS; f++)
        price_factor(&price, f);
    /* The first panels of a pass have nothing to hide behind, and the last product hides none. */
    const double transfer = price.passes * price.transfer, compute = price.cost.compute;
    /* While panels double, each hides behind a product of half its size. */
    const double start = transfer + (price.pieces - 1) * fmax(2 * transfer - compute, 0);
    price.cost.waiting +=
        fmax(start / price.steps / price.pieces, transfer - compute + compute / price.steps);
    price_result(&price, area);
    schedule->cost = price.cost;
    schedule->cost.update_rate = price.model.update_rate;
    schedule->cost.bandwidth = price.model.bandwidth;
    schedule->cost.latency = price.model.latency;
}

tropic_mpi_report tropic_describe_schedule(const tropic_schedule *schedule)
{
    const tropic_cost *cost = &schedule->cost;
    const double most = 0x1p62;
    return (tropic_mpi_report){.size = sizeof(tropic_mpi_report),
                               .method = schedule->method,
                               .depth = schedule->terms.parts,
                               .grid_rows = schedule->work.rows.parts,
                               .grid_cols = schedule->work.cols.parts,
                               .panel_width = schedule->width,
                               .passes = tropic_schedule_passes(schedule),
                               .workspace_bytes =
                                   (int64_t)fmin(cost->host_bytes + cost->device_bytes, most),
                               .predicted_seconds = tropic_cost_seconds(cost),
                               .compute_seconds = cost->compute,
                               .waiting_seconds = cost->waiting,
                               .packing_seconds = cost->packing,
                               .bytes_sent = (int64_t)fmin(cost->bytes_sent, most),
                               .update_rate = cost->update_rate,
                               .bandwidth = cost->bandwidth,
                               .latency = cost->latency};
}

tropic_status tropic_write_report(const tropic_mpi_report *ours, tropic_mpi_report *callers)
{
    TROPIC_TRY(tropic_check_present("report", callers));
    const size_t size = callers->size;
    if (size < sizeof size)
        return TROPIC_FAIL(TROPIC_INVALID_ARGUMENT,
                           "report->size is %zu; start from TROPIC_MPI_REPORT_INIT", size);
    memcpy(callers, ours, size < sizeof *ours ? size : sizeof *ours);
    callers->size = size;
    return TROPIC_OK;
}
