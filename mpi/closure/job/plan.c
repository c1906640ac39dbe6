/* What a job will take. Its memory comes from running the job's own code on a dry communicator. */
#include "closure/sparse/elimination/core.h"
#include "core/memory_limit.h"
#include "core/product.h"
#include "core/view.h"
#include "cpu/entries.h"
#include "mpi/closure/job/job.h"
#include "mpi/comm/comm.h"
#include "mpi/summa/summa.h"

#include <omp.h>
#include <stdio.h>
#include <string.h>

/* What a rank comes to hold outside the arena: code, stacks and the allocator's slack; MPI's
 * buffers; and the CUDA runtime, which has loaded few of its kernels when the plan is made. */
static const double OWN_BYTES = 8 << 20, MPI_BYTES = 12 << 20, CUDA_BYTES = 160 << 20,
                    CUDA_START_BYTES = 320 << 20;

/* The buffers grow with each of the first few peers. */
static double mpi_bytes(int ranks)
{
    enum { PEERS = 8 };
    return MPI_BYTES * fmin(ranks - 1, PEERS) / PEERS;
}

typedef enum stage { ELIMINATION, WITHOUT_CORE, WHOLE_JOB } stage;

typedef struct trial {
    const tropic_job *job;
    stage part;
    int rows, cols;
    bool on_gpu;
    tropic_type type;
    double host_room, device_room;
} trial;

/* Returns the report that such a job would start with, but with the host memory that it adds. */
static tropic_mpi_apsp_report try_out(const trial *plan)
{
    const tropic_job *job = plan->job;
    const int threads = tropic_context_threads(&job->comm->host);
    tropic_mpi_comm self;
    tropic_mpi_grid grid;
    tropic_comm *dry = tropic_mpi_open_dry(&self, &grid, plan->rows, plan->cols,
                                           plan->on_gpu ? TROPIC_DEVICE : TROPIC_HOST, threads);
    dry->group.summa = tropic_summa_multiply;
    dry->device_bytes = plan->device_room;
    tropic_job copy = *job;
    copy.comm = dry;
    copy.algebra = tropic_algebra_of(job->algebra.semiring, plan->type);
    copy.identity.type = copy.npy.type = plan->type;
    tropic_solver retyped;
    if (job->solver) {
        retyped = *job->solver;
        retyped.algebra = copy.algebra;
        retyped.edges.type = plan->type;
        copy.solver = &retyped;
    }
    const bool eliminates = plan->part != WHOLE_JOB && tropic_has_core(job);
    if (eliminates)
        tropic_eliminate_to_core(dry, &retyped, job->report.method, 0,
                                 &(tropic_closure_options){0});
    copy.report.core = plan->part == WHOLE_JOB ? copy.report.core : 0;
    if (plan->part != ELIMINATION && dry->status == TROPIC_OK)
        tropic_solve(&copy);
    if (eliminates)
        tropic_forget_core(&retyped);
    tropic_comm_close(dry);
    const int64_t side =
        job->solver && !tropic_has_core(job) ? job->solver->tree.widest : copy.report.core;
    double beside = OWN_BYTES + mpi_bytes(grid.info.ranks);
    if (plan->on_gpu)
        beside += CUDA_BYTES + (tropic_on_device(job->comm) ? 0 : CUDA_START_BYTES);
    if (!plan->on_gpu || !tropic_has_core(job))
        beside += threads * (double)tropic_cpu_workspace_bytes(plan->type, side, side, side);
    copy.report.host_bytes =
        dry->status == TROPIC_OK ? dry->peak_bytes[TROPIC_HOST] + beside : INFINITY;
    copy.report.device_bytes = dry->peak_bytes[TROPIC_DEVICE];
    return copy.report;
}

static bool fits(const trial *plan)
{
    const tropic_mpi_apsp_report needs = try_out(plan);
    return needs.host_bytes <= plan->host_room && needs.device_bytes <= plan->device_room;
}

/* Tries grids that are square or nearly so, which need the least. */
static void suggest_ranks(trial plan, char *advice, size_t room)
{
    enum { LONGEST_SIDE = 1024 };
    const int present = plan.rows * plan.cols;
    for (plan.rows = plan.cols = 1; plan.cols <= LONGEST_SIDE;) {
        if (plan.rows * plan.cols > present && fits(&plan)) {
            snprintf(advice, room, ". It would fit on %d ranks, with %d on each node like this one",
                     plan.rows * plan.cols, plan.job->comm->network->grid->info.node_ranks);
            return;
        }
        if (plan.rows < plan.cols)
            plan.rows = plan.cols;
        else
            plan.cols += 1 + plan.cols / 16;
    }
    snprintf(advice, room, ". More ranks would not help, but fewer on each node may");
}

static tropic_type narrower_type(tropic_type type)
{
    switch (type) {
    case TROPIC_F64:
        return TROPIC_F32;
    case TROPIC_I64:
        return TROPIC_I32;
    case TROPIC_I32:
        return TROPIC_I16;
    case TROPIC_F32:
    case TROPIC_I16:
    case TROPIC_BOOL:
    case TROPIC_U32:
    case TROPIC_U64:
        break;
    }
    return type;
}

static void suggest_type(trial plan, char *advice, size_t room)
{
    for (tropic_type wider = plan.type; (plan.type = narrower_type(wider)) != wider;
         wider = plan.type)
        if (fits(&plan)) {
            snprintf(advice, room, ". It would fit with --type %s, if that can hold the distances",
                     tropic_type_name(plan.type));
            return;
        }
}

static tropic_status check_memory(const trial *plan, const tropic_mpi_apsp_report *needs,
                                  const char *limit)
{
    const bool on_host = needs->host_bytes > plan->host_room;
    if (!on_host && needs->device_bytes <= plan->device_room)
        return TROPIC_OK;
    char ranks[96] = "", type[96] = "";
    if (plan->part == WHOLE_JOB) {
        suggest_ranks(*plan, ranks, sizeof ranks);
        suggest_type(*plan, type, sizeof type);
    }
    const double held = tropic_resident_bytes();
    const double bytes = on_host ? held + needs->host_bytes : needs->device_bytes;
    const double room = on_host ? held + plan->host_room : plan->device_room;
    return TROPIC_FAIL(
        TROPIC_OUT_OF_MEMORY,
        "not enough memory: the job takes %s%.1f %s on each rank, and %s leaves %.1f %s%s%s",
        plan->part == WHOLE_JOB ? "" : "at least ", TROPIC_SIZE(bytes),
        on_host ? limit : "the GPU's free memory", TROPIC_SIZE(room), ranks, type);
}

static tropic_status check_disks(const tropic_job *job, const tropic_setting *setting, int64_t core)
{
    const tropic_mpi_scenario *scenario = &setting->scenario;
    const char *const *paths = setting->paths;
    double bytes[MATRICES], all = 0, largest = 0;
    for (int m = 0; m < MATRICES; m++) {
        bytes[m] = paths[m]
                       ? TROPIC_NPY_HEADER_BYTES +
                             (double)job->report.rows *
                                 (double)tropic_result_cols(&job->identity, m) *
                                 (double)tropic_type_size(tropic_result_type(&job->identity, m))
                       : 0;
        all += bytes[m];
        largest = fmax(largest, bytes[m]);
    }
    /* A resumed job already holds some of its space. */
    if (job->comm->group.rank != 0 || (job->options.checkpoint && job->options.checkpoint->encoded))
        return TROPIC_OK;
    TROPIC_TRY(tropic_check_output_room(MATRICES, paths, bytes));
    if (!scenario->checkpoint_directory)
        return TROPIC_OK;
    /* A new core is written before the old one goes. The rows become the output, if they can. */
    const double core_bytes =
        (double)core * (double)core * (double)tropic_type_size(job->algebra.type);
    return tropic_check_room("the checkpoint", scenario->checkpoint_directory,
                             core_bytes + fmax(core_bytes, all), largest);
}

/* Floats of one sign order as their bits do. */
static double reduce_bytes(tropic_comm *comm, tropic_reduce_op op, double bytes)
{
    return (tropic_weight){.whole = tropic_reduced(comm, op, (tropic_weight){.real = bytes}.whole)}
        .real;
}

static trial set_out(const tropic_job *job, const tropic_mpi_scenario *scenario, stage part,
                     const char **limit)
{
    tropic_comm *comm = job->comm;
    return (trial){job,
                   part,
                   scenario->grid_rows,
                   scenario->ranks / scenario->grid_rows,
                   scenario->on_gpu,
                   job->algebra.type,
                   tropic_mpi_memory_left(comm->network->grid, limit),
                   reduce_bytes(comm, TROPIC_REDUCE_MIN, tropic_device_room(comm))};
}

void tropic_check_early(tropic_job *job, const tropic_setting *setting, bool only_setup)
{
    const char *limit;
    trial plan = set_out(job, &setting->scenario, only_setup ? ELIMINATION : WITHOUT_CORE, &limit);
    plan.on_gpu = tropic_on_device(job->comm);
    const tropic_mpi_apsp_report needs = try_out(&plan);
    TROPIC_DO(job->comm, check_memory(&plan, &needs, limit));
    if (only_setup || !tropic_agree(job->comm))
        return;
    tropic_note(job->comm, check_disks(job, setting, 0));
    const double room =
        fmax(job->resources.bytes, plan.on_gpu ? plan.device_room : 0) * job->resources.ranks;
    job->resources.core_limit =
        (int64_t)fmin(sqrt(room / (double)tropic_type_size(plan.type)), INT32_MAX);
}

void tropic_plan(tropic_job *job, const tropic_setting *setting)
{
    const tropic_mpi_scenario *scenario = &setting->scenario;
    tropic_comm *comm = job->comm;
    const char *limit;
    const trial plan = set_out(job, scenario, WHOLE_JOB, &limit);
    const tropic_mpi_apsp_report needs = try_out(&plan);
    /* Reading and ordering are over, and may have taken more than all that follows. */
    const bool adds_mpi = scenario->ranks > comm->group.ranks;
    const double peak = fmax(tropic_resident_bytes() + needs.host_bytes,
                             tropic_peak_resident_bytes() + OWN_BYTES +
                                 (adds_mpi ? mpi_bytes(scenario->ranks) : 0));
    job->report.host_bytes = reduce_bytes(comm, TROPIC_REDUCE_MAX, peak);
    job->report.device_bytes = needs.device_bytes;
    job->report.block = needs.block;
    job->report.core_memory = needs.core_memory;
    TROPIC_DO(comm, check_memory(&plan, &needs, limit));
    if (tropic_agree(comm))
        tropic_note(comm, check_disks(job, setting, job->report.core));
}

static double measure_cpu_rate(const tropic_job *job)
{
    enum { SIDE = 384, REPEATS = 3 };
    tropic_comm alone;
    tropic_comm_open(&alone, NULL, tropic_context_threads(&job->comm->host));
    const tropic_type type = job->algebra.type;
    const tropic_matrix a =
        tropic_view(tropic_take_array(&alone, (int64_t)SIDE * SIDE, tropic_type_size(type)), type,
                    TROPIC_HOST, SIDE, SIDE);
    const tropic_matrix c = tropic_take_matrix(&alone, type, TROPIC_HOST, SIDE, SIDE);
    double best = INFINITY;
    for (int i = 0; i < REPEATS && tropic_works(&alone); i++) {
        const double start = omp_get_wtime();
        tropic_note(&alone, tropic_multiply(alone.context, job->algebra.semiring, a, a,
                                            TROPIC_OVERWRITE, c));
        best = fmin(best, omp_get_wtime() - start);
    }
    tropic_comm_close(&alone);
    return pow(SIDE, 3) / best;
}

double tropic_predict_seconds(const tropic_job *job, const tropic_mpi_scenario *scenario)
{
    /* Sweeps and the writing of rows are bound by memory, at about this many updates an entry. */
    enum { UPDATES_PER_ENTRY = 32 };
    tropic_solver_info info = {0};
    if (!tropic_has_core(job))
        return tropic_seconds_for(job->solver, job->report.method, &job->question, &job->resources);
    if (job->solver)
        tropic_describe_sweeps(job->comm, job->solver, &info);
    const double rate = scenario->on_gpu ? tropic_model_update_rate(true, job->algebra.type, 0)
                                         : measure_cpu_rate(job);
    const double row = (double)(info.row_updates + UPDATES_PER_ENTRY * job->report.vertices);
    const double updates = pow((double)job->report.core, 3) + (double)job->source_count * row;
    return updates * (tropic_writes(&job->identity, PREDECESSORS) ? 2 : 1) /
           (rate * scenario->ranks);
}
