/* The public batch job: all that can refuse it comes first, then the work, then the renames. */
#include "core/arithmetic.h"
#include "core/check.h"
#include "core/memory_limit.h"
#include "mpi/closure/job/job.h"
#include "mpi/comm/comm.h"
#include "mpi/summa/summa.h"

#include <fenv.h>
#include <inttypes.h>
#include <malloc.h>
#include <omp.h>

enum { NAMES = MATRICES, OUTPUTS };

typedef struct run {
    tropic_mpi_comm self;
    tropic_job job;
    tropic_setting setting;
    fenv_t callers_environment; /* the summary's long doubles are outside tropic_fp_mode */
    double memory_cap;          /* on resident bytes, while the job is set up */
} run;

/* A cgroup kills a process rather than fail its allocation, so the set-up is watched. */
static tropic_status interrupt(void *data)
{
    run *self = data;
    if (self->memory_cap > 0 && tropic_resident_bytes() > self->memory_cap)
        return TROPIC_FAIL(
            TROPIC_OUT_OF_MEMORY,
            "not enough memory: setting up takes more than the %.1f %s that each rank has",
            TROPIC_SIZE(self->memory_cap));
    tropic_report_progress(&self->job, TROPIC_PHASE_SETUP, 0, 1);
    return self->job.request > 0 ? TROPIC_FAIL(TROPIC_STOPPED, "it stopped before its first step")
                                 : TROPIC_OK;
}

static void watch_memory(run *self)
{
    self->memory_cap = tropic_resident_bytes() +
                       0.95 * tropic_mpi_memory_left(self->job.comm->network->grid, NULL);
}

static tropic_status check_options(tropic_job *job, const tropic_mpi_apsp_options *callers)
{
    tropic_mpi_apsp_options *options = &job->options;
    tropic_signature *signature = tropic_signature_of(job->comm);
    TROPIC_TRY(tropic_check_present("options", callers));
    TROPIC_TRY(tropic_read_options("options", callers, options, sizeof *options));
    TROPIC_TRY(tropic_check_size("block", options->block));
    if (!(options->checkpoint_seconds >= 0) || !(options->time_limit >= 0))
        return TROPIC_FAIL(
            TROPIC_INVALID_ARGUMENT,
            "checkpoint_seconds is %g and time_limit %g, but neither may be negative",
            options->checkpoint_seconds, options->time_limit);
    if (options->skims < 0 || options->skims > TROPIC_MPI_MAX_SKIMS)
        return TROPIC_FAIL(TROPIC_INVALID_ARGUMENT, "skims is %" PRId64 ", but a job takes 0 to %d",
                           options->skims, TROPIC_MPI_MAX_SKIMS);
    if (!tropic_method_name(options->method))
        return TROPIC_FAIL(TROPIC_INVALID_ARGUMENT, "method is %d, which is no tropic_method",
                           (int)options->method);
    tropic_sign(signature, "options", "skims", options->skims);
    tropic_sign(signature, "options", "block", options->block);
    tropic_sign(signature, NULL, "whether there is an npy_path", options->npy_path != NULL);
    return TROPIC_OK;
}

static tropic_comm *begin(run *self, const char *name, tropic_mpi_grid *grid,
                          tropic_context *context, tropic_semiring semiring,
                          const tropic_mpi_apsp_options *options, tropic_mpi_apsp_report *report)
{
    fegetenv(&self->callers_environment);
    fesetenv(FE_DFL_ENV);
    tropic_comm *comm = tropic_mpi_begin(&self->self, name, grid, context);
    tropic_job *job = &self->job;
    *job = (tropic_job){.comm = comm, .report = TROPIC_MPI_APSP_REPORT_INIT};
    self->memory_cap = 0;
    comm->group.summa = tropic_summa_multiply;
    comm->interrupt = interrupt;
    comm->interrupt_data = self;
    if (report && report->size < sizeof report->size)
        TROPIC_DO(comm, TROPIC_FAIL(TROPIC_INVALID_ARGUMENT,
                                    "report->size is %zu; start from TROPIC_MPI_APSP_REPORT_INIT",
                                    report->size));
    TROPIC_DO(comm, check_options(job, options));
    tropic_sign(tropic_signature_of(comm), NULL, "semiring", semiring);
    job->options.skims = tropic_works(comm) ? job->options.skims : 0;
    if (report && tropic_works(comm)) {
        job->callers_report = report;
        job->report.size = report->size;
    }
    job->clock = tropic_clock_set(job->options.checkpoint_seconds, job->options.time_limit);
    return comm;
}

static tropic_status end(run *self)
{
    tropic_job *job = &self->job;
    const tropic_summary *figures = &job->finished.figures;
    tropic_mpi_apsp_report *report = &job->report;
    if (tropic_recover(job->comm, TROPIC_STOPPED)) {
        report->stop_request = (int)tropic_reduced(job->comm, TROPIC_REDUCE_MAX, job->request);
        tropic_adopt_error(job->comm->message);
        tropic_note(job->comm, TROPIC_STOPPED);
    }
    report->reachable_pairs = figures->reachable;
    report->finite_pairs = figures->finite;
    report->sum_high = (int64_t)(figures->whole_sum >> 64);
    report->sum_low = (uint64_t)figures->whole_sum;
    report->integer_min = figures->whole_min;
    report->integer_max = figures->whole_max;
    report->real_sum = figures->real_sum;
    report->real_min = figures->real_min;
    report->real_max = figures->real_max;
    tropic_update_report(job);
    tropic_solver_destroy(job->solver);
    tropic_free_edges(&job->extracted);
    const tropic_status status = tropic_comm_end(job->comm);
    fesetenv(&self->callers_environment);
    return status;
}

/* A job that resumes goes on as it began. */
static tropic_closure_options options_for_method(tropic_job *job)
{
    const tropic_mpi_checkpoint *store = job->options.checkpoint;
    tropic_closure_options options = {.cycle_vertex = &job->report.cycle_vertex,
                                      .method = job->options.method};
    if (store && store->encoded) {
        options.method = store->saved.method;
        options.order = options.method == TROPIC_METHOD_AUTO ? store->saved.order : NULL;
        options.order_count = store->saved.order_count;
    }
    return options;
}

static void prepare_solver(run *self, bool estimates)
{
    tropic_job *job = &self->job;
    tropic_comm *comm = job->comm;
    tropic_method *method = &job->report.method;
    const tropic_closure_options zones = {.no_through = job->no_through,
                                          .no_through_count = job->no_through_count};
    job->solver = tropic_make_solver(comm, job->algebra.semiring, &job->edges, &zones);
    TROPIC_DO(comm,
              tropic_check_question(&job->algebra, job->solver->weights.improves, &job->question));
    if (!tropic_agree(comm))
        return;
    /* No method takes less than a search. */
    *method = TROPIC_METHOD_DIJKSTRA;
    tropic_check_early(job, &self->setting, estimates);
    if (!estimates)
        tropic_identify(job);
    const tropic_closure_options options = options_for_method(job);
    const double start = omp_get_wtime();
    watch_memory(self);
    if (tropic_agree(comm))
        *method =
            tropic_choose_method(comm, job->solver, &job->question, &job->resources, &options);
    if (tropic_agree(comm) && *method <= TROPIC_METHOD_ELIMINATION && !job->solver->sweeps)
        tropic_check_early(job, &self->setting, estimates);
    if (tropic_agree(comm))
        *method = tropic_prepare_method(comm, job->solver, *method, &job->resources, &options);
    self->memory_cap = 0;
#ifdef __GLIBC__
    malloc_trim(0); /* or the plan would count the freed hash tables as held */
#endif
    job->report.solve_seconds += omp_get_wtime() - start;
    job->report.core = tropic_has_core(job) ? job->solver->core_count : 0;
}

static tropic_resources resources_in(tropic_comm *comm, const tropic_mpi_scenario *scenario)
{
    const double left = tropic_mpi_memory_left(comm->network->grid, NULL);
    int64_t least[] = {tropic_context_threads(&comm->host), scenario->on_gpu != 0,
                       (int64_t)fmax(fmin(left, 0x1p62), 1)};
    tropic_allreduce(comm, TROPIC_REDUCE_MIN, 3, least);
    return (tropic_resources){scenario->ranks, (int)least[0], least[1], (double)least[2], 0};
}

/* Everything up to the plan. True if the job can run. */
static bool prepare(run *self, tropic_semiring semiring, bool estimates)
{
    tropic_job *job = &self->job;
    tropic_comm *comm = job->comm;
    tropic_mpi_scenario *scenario = &self->setting.scenario;
    job->checkpoints = scenario->checkpoint_directory != NULL;
    for (int m = 0; m < MATRICES; m++)
        job->identity.matrices |= (self->setting.paths[m] != NULL) << m;
    tropic_sign(tropic_signature_of(comm), NULL, "which outputs there are",
                job->identity.matrices | !!job->options.names << NAMES |
                    job->checkpoints << OUTPUTS);
    if (!tropic_mpi_share_devices(comm))
        return false;
    if (!scenario->grid_rows)
        scenario->grid_rows =
            scenario->ranks ? tropic_squarest_rows(scenario->ranks) : comm->group.rows;
    scenario->ranks = scenario->ranks ? scenario->ranks : comm->group.ranks;
    scenario->on_gpu |= tropic_on_device(comm);
    job->report.grid_rows = scenario->grid_rows;
    job->report.grid_cols = scenario->ranks / scenario->grid_rows;
    job->report.method = TROPIC_METHOD_DENSE;
    job->resources = resources_in(comm, scenario);
    const double start = omp_get_wtime();
    watch_memory(self);
    tropic_open_input(job, semiring);
    self->memory_cap = 0;
    job->report.read_seconds += omp_get_wtime() - start;
    if (tropic_agree(comm) && !job->is_dense)
        prepare_solver(self, estimates);
    if (tropic_agree(comm))
        tropic_plan(job, &self->setting);
    return tropic_agree(comm);
}

static tropic_status check_outputs(const tropic_job *job, tropic_mpi_output *const outputs[OUTPUTS])
{
    static const char *const names[] = {"distances", "predecessors", "origins", "per_source",
                                        "sums"};
    for (int i = 0; i < OUTPUTS; i++) {
        if (i >= SUMS && i - SUMS < job->options.skims)
            TROPIC_TRY(tropic_check_present("an output in sums", outputs[i]));
        if (outputs[i])
            TROPIC_TRY(
                tropic_check_unused(i == NAMES ? "names" : names[tropic_min(i, SUMS)], outputs[i]));
        if (outputs[i] && job->options.checkpoint && job->comm->group.rank == 0)
            TROPIC_TRY(tropic_check_outside(job->options.checkpoint, outputs[i]->path.text));
    }
    return TROPIC_OK;
}

/* A path that leaves a float's range ends as no path, or as an infinite distance. */
static bool may_leave_range(const tropic_job *job)
{
    const tropic_algebra *algebra = &job->algebra;
    const tropic_summary *figures = &job->finished.figures;
    if (!algebra->is_real || !tropic_accumulates(algebra) ||
        (figures->finite == 0 && !job->question.targets))
        return false;
    const bool minimises = algebra->sum == TROPIC_OP_MIN;
    const tropic_weight low = job->dense_range.low, high = job->dense_range.high;
    if (!job->solver && job->dense_range.count == 0)
        return false;
    const tropic_weight best = job->solver ? job->solver->weights.best : minimises ? low : high;
    const tropic_weight worst = job->solver ? job->solver->weights.worst : minimises ? high : low;
    if (figures->reachable > figures->finite && isfinite(best.real))
        return true;
    tropic_weight farthest = {.real = minimises ? figures->real_max : figures->real_min};
    /* With chosen targets, the vertices on the way are not seen. */
    if (job->question.targets)
        farthest.real = algebra->product == TROPIC_OP_PLUS
                            ? worst.real * (double)job->report.vertices
                            : pow(worst.real, (double)job->report.vertices);
    return figures->reachable < job->report.rows * job->report.columns &&
           !job->question.cutoff.applies &&
           tropic_is_zero(algebra, tropic_times(algebra, farthest, worst));
}

tropic_status tropic_mpi_apsp(tropic_mpi_grid *grid, tropic_context *context,
                              tropic_semiring semiring, const tropic_mpi_apsp_options *options,
                              tropic_mpi_apsp_report *report)
{
    run self;
    tropic_comm *comm = begin(&self, __func__, grid, context, semiring, options, report);
    tropic_job *job = &self.job;
    tropic_mpi_checkpoint *store = job->options.checkpoint;
    tropic_mpi_output *outputs[OUTPUTS] = {[NAMES] = job->options.names};
    self.setting = (tropic_setting){
        .scenario = {.checkpoint_directory = store ? store->directory.text : NULL}};
    for (int m = 0; m < MATRICES; m++) {
        outputs[m] = tropic_output_of(&job->options, m);
        self.setting.paths[m] = outputs[m] ? outputs[m]->path.text : NULL;
    }
    TROPIC_DO(comm, check_outputs(job, outputs));
    if (!prepare(&self, semiring, false))
        return end(&self);
    tropic_solve(job);
    job->report.leaves_range =
        (int)tropic_reduced(comm, TROPIC_REDUCE_MAX, tropic_works(comm) && may_leave_range(job));
    const double start = omp_get_wtime();
    for (int m = 0; m < MATRICES && store && tropic_agree(comm); m++)
        if (outputs[m])
            tropic_deliver_rows(comm, store, m, outputs[m]);
    tropic_publish(comm, OUTPUTS, outputs);
    /* A wider type or a corrected graph would be refused by the checkpoint of such a job. */
    if (store && (comm->status == TROPIC_OK || comm->status == TROPIC_OVERFLOW ||
                  comm->status == TROPIC_IMPROVING_CYCLE))
        tropic_discard(store);
    job->report.write_seconds += omp_get_wtime() - start;
    return end(&self);
}

static tropic_status check_scenario(const tropic_mpi_scenario *callers, int64_t skims,
                                    tropic_setting *setting)
{
    tropic_mpi_scenario *scenario = &setting->scenario;
    TROPIC_TRY(tropic_read_options("scenario", callers, scenario, sizeof *scenario));
    if (scenario->ranks < 0 || scenario->grid_rows < 0 ||
        (scenario->grid_rows &&
         (scenario->ranks == 0 || scenario->ranks % scenario->grid_rows != 0)))
        return TROPIC_FAIL(TROPIC_INVALID_ARGUMENT,
                           "scenario->ranks is %d, which makes no grid of %d rows", scenario->ranks,
                           scenario->grid_rows);
    setting->paths[DISTANCES] = scenario->distances_path;
    setting->paths[PREDECESSORS] = scenario->predecessors_path;
    setting->paths[ORIGINS] = scenario->origins_path;
    setting->paths[PER_SOURCE] = scenario->per_source_path;
    for (int64_t k = 0; scenario->sums_paths && k < skims; k++)
        setting->paths[SUMS + k] = scenario->sums_paths[k];
    return TROPIC_OK;
}

tropic_status tropic_mpi_closure_estimate(tropic_mpi_grid *grid, tropic_context *context,
                                          tropic_semiring semiring,
                                          const tropic_mpi_apsp_options *options,
                                          const tropic_mpi_scenario *scenario,
                                          tropic_mpi_apsp_report *report)
{
    run self;
    tropic_comm *comm = begin(&self, __func__, grid, context, semiring, options, report);
    tropic_job *job = &self.job;
    self.setting = (tropic_setting){.scenario = TROPIC_MPI_SCENARIO_INIT};
    job->options.distances = job->options.predecessors = job->options.names = NULL;
    job->options.checkpoint = NULL;
    TROPIC_DO(comm, tropic_check_present("report", report));
    TROPIC_DO(comm, check_scenario(scenario, job->options.skims, &self.setting));
    prepare(&self, semiring, true);
    /* The set-up has just been timed, and more ranks do not shorten it. */
    if (job->report.host_bytes > 0)
        job->report.predicted_seconds =
            job->report.solve_seconds + tropic_predict_seconds(job, &self.setting.scenario);
    return end(&self);
}
