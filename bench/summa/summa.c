/* Distributed products: mpirun -n RANKS --bind-to none tropic-bench summa */
#include "core/backend.h"
#include "mpi/comm/grid.h"
#include "trial.h"

#include <inttypes.h>
#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

static int rank, ranks, threads_of_rank;

static int64_t size_for(int64_t smoke, int64_t usual, int64_t large)
{
    return bench.smoke ? smoke : bench.large ? large : usual;
}

static tropic_context *cpu_context(int threads)
{
    tropic_context *context = NULL;
    bench_check(tropic_context_create(threads, &context));
    return context;
}

static double updates_of(const summa_trial *trial)
{
    return (double)trial->c.layout.rows * (double)trial->c.layout.cols *
           (double)trial->a.layout.cols;
}

/* A target holds only for the rank count that it was set for. */
static void judge(const char *label, double percent, bool has_target, double target)
{
    if (has_target)
        bench_at_least(label, percent, "%", target);
    else
        bench_figure(label, percent, "%");
}

static void report_run(const char *name, const summa_trial *trial, const summa_timing *timing)
{
    static const char *const methods[] = {"auto", "keep C", "keep A", "keep B", "layers"};
    const tropic_mpi_report *report = &timing->report;
    char schedule[96];
    snprintf(schedule, sizeof schedule, "%s %dx%dx%d, width %" PRId64 ", passes %" PRId64,
             methods[report->method], report->grid_rows, report->grid_cols, report->depth,
             report->panel_width, report->passes);
    bench_case("%s %" PRId64 "x%" PRId64 "x%" PRId64 ", %d ranks", name, trial->c.layout.rows,
               trial->c.layout.cols, trial->a.layout.cols, ranks);
    bench_note("schedule", schedule);
    bench_figure("rate", updates_of(trial) / timing->seconds / 1e9, "G/s");
    bench_figure("time", timing->seconds, "s");
    bench_figure("compute", report->compute_seconds, "s");
    bench_figure("waiting", report->waiting_seconds, "s");
    bench_figure("packing", report->packing_seconds, "s");
    bench_figure("sent", (double)report->bytes_sent / 1e6, "MB");
    if (trial->a.local.memory == TROPIC_DEVICE &&
        tropic_mpi_grid_describe(trial->grid)->transport == TROPIC_MPI_TRANSPORT_NCCL)
        bench_at_most("staged", (double)report->bytes_staged / 1e6, "MB", 0);
}

static void judge_model(const summa_timing *timing)
{
    const tropic_mpi_report *report = &timing->report;
    bench_figure("probed rate", report->update_rate / 1e9, "G/s");
    bench_figure("probed link", report->bandwidth / 1e9, "GB/s");
    bench_figure("probed model", report->predicted_seconds, "s");
    bench_at_most("its error", 100 * fabs(report->predicted_seconds / timing->seconds - 1), "%",
                  30);
}

/* What the model says of the schedule that ran, on a machine with these rates (0: its default). */
static double predict(const summa_trial *trial, const summa_timing *timing, double update_rate,
                      double bandwidth)
{
    const tropic_mpi_report *ran = &timing->report;
    const tropic_mpi_gemm_options options = {.size = sizeof options,
                                             .method = ran->method,
                                             .depth = ran->depth,
                                             .grid_rows = ran->grid_rows,
                                             .grid_cols = ran->grid_cols,
                                             .panel_width = ran->panel_width,
                                             .update_rate = update_rate,
                                             .bandwidth = bandwidth};
    tropic_mpi_plan *plan = trial_plan(trial, trial->context, &options);
    tropic_mpi_report report = TROPIC_MPI_REPORT_INIT;
    bench_check(tropic_mpi_plan_report(plan, &report));
    tropic_mpi_plan_destroy(plan);
    return report.predicted_seconds;
}

static summa_timing best_of(const summa_trial *trial, const tropic_mpi_gemm_options *options,
                            int repeats)
{
    summa_timing best = {0};
    tropic_mpi_plan *plan = trial_plan(trial, trial->context, options);
    for (int i = 0; i < repeats; i++) {
        trial_time(trial, plan, &best);
        trial_check(trial);
    }
    tropic_mpi_plan_destroy(plan);
    return best;
}

/* The plain call on rank 0, which alone has `whole`, while the others sleep. */
static double time_one_process(const summa_trial *whole)
{
    const double start = watch_start();
    if (rank == 0) {
        bench_check(tropic_gemm(whole->context, TROPIC_MAX_PLUS, &whole->a.local, &whole->b.local,
                                TROPIC_OVERWRITE, &whole->c.local, NULL));
        bench_check(tropic_context_synchronize(whole->context));
    }
    const double seconds = watch_stop(start);
    if (rank == 0)
        trial_check(whole);
    return seconds;
}

typedef struct contest {
    const char *name;
    tropic_context *context, *whole_context;
    tropic_memory memory;
    int64_t n, block;
    int repeats;
    double target; /* percent, or 0 */
} contest;

/* All ranks against one process with all of their hardware, in turns. */
static void against_one_process(const contest *race)
{
    const int64_t n = race->n;
    summa_trial whole = {0}, trial = trial_create(MPI_COMM_WORLD, race->context, race->memory, n, n,
                                                  n, race->block);
    if (rank == 0)
        whole = trial_create(MPI_COMM_SELF, race->whole_context,
                             tropic_context_memory(race->whole_context), n, n, n, 0);
    tropic_mpi_plan *plan = trial_plan(&trial, race->context, NULL);
    summa_timing timing = {0};
    double alone = INFINITY;
    for (int i = 0; i < race->repeats; i++) {
        alone = fmin(alone, time_one_process(&whole));
        trial_time(&trial, plan, &timing);
        trial_check(&trial);
    }
    summa_timing preempted = {0};
    if (race->target > 0 && race->memory == TROPIC_DEVICE && ranks > 1) {
        trial.grid->least_turn_updates = INFINITY;
        trial_time(&trial, plan, &preempted);
    }
    tropic_mpi_plan_destroy(plan);
    const double model = predict(&trial, &timing, updates_of(&trial) / alone / ranks, 0);
    if (rank == 0) {
        report_run(race->name, &trial, &timing);
        bench_figure("model", model, "s");
        if (bench.large && ranks > 1)
            judge_model(&timing);
        if (preempted.seconds > 0)
            bench_figure("without turns", preempted.seconds, "s");
        bench_figure("one process", alone, "s");
        judge("of its rate", 100 * alone / timing.seconds, race->target > 0, race->target);
        trial_destroy(&whole);
    }
    trial_destroy(&trial);
}

static void ranks_against_threads(const char *name, int64_t block)
{
    const bool has_target = !block && ranks == (bench.large ? 16 : 2);
    const contest race = {.name = name,
                          .context = cpu_context(1),
                          .whole_context = cpu_context(ranks),
                          .n = size_for(200, 4096, 16384),
                          .block = block,
                          .repeats = (int)size_for(1, 4, 1),
                          .target = has_target ? (bench.large ? 88 : 92) : 0};
    against_one_process(&race);
    tropic_context_destroy(race.context);
    tropic_context_destroy(race.whole_context);
}

static void default_blocks(const char *name)
{
    ranks_against_threads(name, 0);
}

static void small_blocks(const char *name)
{
    ranks_against_threads(name, 32);
}

static void sharing_a_gpu(const char *name, tropic_memory memory)
{
    contest race = {.name = name, .memory = memory, .n = size_for(300, 8192, 32768)};
    if (!(race.context = gpu_context(name, threads_of_rank)))
        return;
    race.whole_context = race.context;
    race.repeats = bench.large ? 2 : 3;
    if (bench.large && memory == TROPIC_DEVICE)
        race.target = ranks == 1 ? 95 : ranks == 4 ? 90 : 0;
    /* The first call on a GPU loads its kernels. */
    summa_trial warm_up = trial_create(MPI_COMM_WORLD, race.context, memory, 2048, 2048, 2048, 0);
    best_of(&warm_up, NULL, 1);
    trial_destroy(&warm_up);
    against_one_process(&race);
    tropic_context_destroy(race.context);
}

static void device_blocks(const char *name)
{
    sharing_a_gpu(name, TROPIC_DEVICE);
}

static void host_blocks(const char *name)
{
    sharing_a_gpu(name, TROPIC_HOST);
}

static tropic_status multiply_nothing(tropic_context *context, int64_t count,
                                      const tropic_product *products)
{
    (void)context;
    (void)count;
    (void)products;
    return TROPIC_OK;
}

/* The seconds that a product's transfers take when there is nothing to compute. */
static double time_transfers(const summa_trial *trial)
{
    tropic_backend backend = tropic_cpu_backend;
    backend.multiply = multiply_nothing;
    tropic_context idle = {&backend, 1, NULL};
    tropic_mpi_plan *plan = trial_plan(trial, &idle, NULL);
    summa_timing timing = {0};
    for (int i = 0; i < 2; i++)
        trial_time(trial, plan, &timing);
    tropic_mpi_plan_destroy(plan);
    backend.destroy(&idle);
    return timing.seconds;
}

static summa_trial square_trial(int threads, int64_t n)
{
    return trial_create(MPI_COMM_WORLD, cpu_context(threads), TROPIC_HOST, n, n, n, 0);
}

static void end_trial(summa_trial *trial)
{
    trial_destroy(trial);
    tropic_context_destroy(trial->context);
}

static void over_a_slow_link(const char *name)
{
    summa_trial trial = square_trial(1, size_for(600, 4096, 8192));
    summa_timing fast = best_of(&trial, NULL, 2), slow = {0};
    double rate = (double)fast.report.bytes_sent / (fast.seconds / 2);
    slow_link_set_rate(rate);
    rate *= time_transfers(&trial) / (fast.seconds / 2);
    slow_link_set_rate(rate);
    const double transfers = time_transfers(&trial);
    /* In turns, so that a busy spell on the machine is not charged to one link. */
    tropic_mpi_plan *plan = trial_plan(&trial, trial.context, NULL);
    for (int turn = 0; turn < 8; turn++) {
        slow_link_set_rate(turn % 2 ? 0 : rate);
        trial_time(&trial, plan, turn % 2 ? &fast : &slow);
        trial_check(&trial);
    }
    tropic_mpi_plan_destroy(plan);
    const double model = predict(&trial, &slow, updates_of(&trial) / fast.seconds / ranks, rate);
    if (rank == 0) {
        report_run(name, &trial, &slow);
        bench_figure("model", model, "s");
        bench_figure("link", rate / 1e6, "MB/s");
        bench_figure("on the fast link", fast.seconds, "s");
        bench_figure("transfers alone", transfers, "s");
        judge("hidden", 100 * (1 - (slow.seconds - fast.seconds) / transfers), true, 70);
    }
    end_trial(&trial);
}

/* Over whatever link the ranks have, such as a throttled network namespace. */
static void against_blocking_broadcasts(const char *name)
{
    summa_trial trial = square_trial(1, size_for(200, 4096, 8192));
    const double transfers = time_transfers(&trial);
    const summa_timing timing = best_of(&trial, NULL, 3);
    double blocking = INFINITY;
    for (int i = 0; i < 3; i++) {
        blocking = fmin(blocking, peer_blocking_summa(&trial));
        trial_check(&trial);
    }
    if (rank == 0) {
        report_run(name, &trial, &timing);
        bench_figure("transfers alone", transfers, "s");
        bench_figure("with MPI_Bcast", blocking, "s");
    }
    end_trial(&trial);
}

static void against_keeping_c(const char *name, int64_t m, int64_t n, int64_t k)
{
    summa_trial trial = trial_create(MPI_COMM_WORLD, cpu_context(1), TROPIC_HOST, m, n, k, 0);
    const tropic_mpi_gemm_options plain = {.size = sizeof plain, .method = TROPIC_MPI_KEEP_C};
    const summa_timing chosen = best_of(&trial, NULL, 3), kept = best_of(&trial, &plain, 3);
    if (rank == 0) {
        report_run(name, &trial, &chosen);
        bench_figure("model", chosen.report.predicted_seconds, "s");
        bench_figure("keeping C", kept.seconds, "s");
        bench_figure("its model", kept.report.predicted_seconds, "s");
    }
    end_trial(&trial);
}

static void thin_b(const char *name)
{
    const int64_t n = size_for(500, 12288, 32768);
    against_keeping_c(name, n, 4, n);
}

static void long_k(const char *name)
{
    against_keeping_c(name, 128, 128, size_for(2000, 1 << 18, 1 << 20));
}

static double peak_resident_bytes(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return 1024.0 * (double)usage.ru_maxrss;
}

/* It comes first, because the peak never falls. */
static void memory_beyond_blocks(const char *name)
{
    const double before = peak_resident_bytes();
    const int64_t n = size_for(200, 4096, 16384);
    summa_trial trial = square_trial(threads_of_rank, n);
    const summa_timing timing = best_of(&trial, NULL, 1);
    const double blocks = 3.0 * (double)(n * n) * sizeof(float) / ranks;
    double extra = peak_resident_bytes() - before - blocks;
    MPI_Allreduce(MPI_IN_PLACE, &extra, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    if (rank == 0) {
        report_run(name, &trial, &timing);
        bench_figure("blocks", blocks / 1e6, "MB");
        bench_figure("workspace", (double)timing.report.workspace_bytes / 1e6, "MB");
        if (bench.large && ranks == 4)
            bench_at_most("resident beyond blocks", 100 * extra / blocks, "%", 15);
        else
            bench_figure("resident beyond blocks", 100 * extra / blocks, "%");
    }
    end_trial(&trial);
}

/* A product long enough for the probe, against the model that the probe has fed. */
static void measured_model(const char *name)
{
    const double seconds_by_default = 2.2, default_rate = 4e10;
    const int64_t n = bench.smoke ? 200 : (int64_t)cbrt(seconds_by_default * default_rate * ranks);
    summa_trial trial = square_trial(1, n);
    const double start = watch_start();
    tropic_mpi_plan_destroy(trial_plan(&trial, trial.context, NULL));
    const double planning = watch_stop(start);
    const summa_timing timing = best_of(&trial, NULL, 2);
    if (rank == 0) {
        report_run(name, &trial, &timing);
        bench_figure("planning", planning, "s");
        judge_model(&timing);
    }
    end_trial(&trial);
}

/* The one process of a comparison needs the CPUs of all ranks, however mpirun has bound them. */
static void widen_to_all_cpus(void)
{
    cpu_set_t mask;
    CPU_ZERO(&mask);
    sched_getaffinity(0, sizeof mask, &mask);
    MPI_Allreduce(MPI_IN_PLACE, &mask, sizeof mask, MPI_BYTE, MPI_BOR, MPI_COMM_WORLD);
    sched_setaffinity(0, sizeof mask, &mask);
}

void bench_summa(void)
{
    static const struct {
        const char *name;
        void (*run)(const char *name);
        int fewest_ranks;
    } cases[] = {{"memory", memory_beyond_blocks, 2},
                 {"square", default_blocks, 1},
                 {"small blocks", small_blocks, 2},
                 {"slow link", over_a_slow_link, 2},
                 {"this link", against_blocking_broadcasts, 2},
                 {"thin B", thin_b, 2},
                 {"long k", long_k, 2},
                 {"gpu, device blocks", device_blocks, 1},
                 {"gpu, host blocks", host_blocks, 1},
                 {"gpu, closure", gpu_closure, 1},
                 {"gpu, kernels", gpu_kernels, 1},
                 {"model", measured_model, 2}};
    setenv("TROPIC_PRUNE", "off", 0); /* a rate counts every term */
    int provided;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    tropic_mpi_grid *grid = NULL;
    bench_check(tropic_mpi_grid_create(MPI_COMM_WORLD, 0, 0, TROPIC_ROW_MAJOR, &grid));
    const tropic_mpi_grid_info place = *tropic_mpi_grid_describe(grid);
    tropic_mpi_grid_destroy(grid);
    rank = place.rank;
    ranks = place.ranks;
    threads_of_rank = place.threads;
    widen_to_all_cpus();
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        if (ranks >= cases[i].fewest_ranks && bench_wanted(cases[i].name))
            cases[i].run(cases[i].name);
    MPI_Finalize();
}
