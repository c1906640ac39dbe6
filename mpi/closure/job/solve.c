/* A job's steps: blocks of pivots, then chunks of rows, with a checkpoint after any of them. */
#include "closure/dense/dense.h"
#include "closure/policy.h"
#include "closure/sparse/elimination/core.h"
#include "core/arithmetic.h"
#include "mpi/closure/checkpoint/shares.h"
#include "mpi/closure/job/job.h"

#include <inttypes.h>
#include <omp.h>
#include <string.h>

void tropic_update_report(const tropic_job *job)
{
    tropic_mpi_apsp_report *callers = job->callers_report;
    if (callers)
        memcpy(callers, &job->report,
               (size_t)tropic_min((int64_t)job->report.size, sizeof *callers));
}

void tropic_report_progress(tropic_job *job, tropic_phase phase, int64_t done, int64_t total)
{
    if (!job->options.progress || !tropic_works(job->comm))
        return;
    tropic_update_report(job);
    job->request = (int)tropic_max(
        job->request, job->options.progress(phase, done, total, job->options.user_data));
}

void tropic_charge(double *account, double *start)
{
    const double now = omp_get_wtime();
    *account += now - *start;
    *start = now;
}

/* ---- Checkpoints ---- */

bool tropic_end_step(tropic_job *job, tropic_phase phase, int64_t done, int64_t total)
{
    tropic_report_progress(job, phase, done, total);
    if (job->checkpoints)
        tropic_clock_step(&job->clock);
    return job->request > 0 || job->clock.due != TROPIC_CONTINUE;
}

tropic_action tropic_agree_on_action(tropic_job *job)
{
    int64_t wishes[] = {job->clock.due, job->request};
    if (!tropic_allreduce(job->comm, TROPIC_REDUCE_MAX, 2, wishes))
        return TROPIC_CONTINUE;
    return wishes[1] > 0 ? TROPIC_SAVE_AND_STOP : (tropic_action)wishes[0];
}

/* NULL drops the core. */
static void save(tropic_job *job, const tropic_dist_matrix *core)
{
    const double start = omp_get_wtime();
    const bool has_order = job->solver && tropic_has_core(job);
    const tropic_manifest next = {
        job->identity,
        has_order ? job->solver->elimination.vertices : NULL,
        has_order ? job->solver->elimination.eliminated : 0,
        {.pivots_done = job->report.pivots_done, .block = job->report.block},
        .rows = job->finished,
        .method = tropic_has_core(job) ? TROPIC_METHOD_AUTO : job->report.method};
    tropic_save(job->comm, job->options.checkpoint, next, core);
    *(core ? &job->report.checkpoint_seconds : &job->report.write_seconds) +=
        omp_get_wtime() - start;
    tropic_clock_saved(&job->clock, omp_get_wtime() - start);
}

void tropic_act(tropic_job *job, tropic_action action)
{
    const tropic_mpi_apsp_report *report = &job->report;
    if (action != TROPIC_CONTINUE && job->checkpoints)
        save(job, &job->core);
    if (action == TROPIC_SAVE_AND_STOP)
        TROPIC_DO(job->comm,
                  TROPIC_FAIL(TROPIC_STOPPED,
                              "it stopped after %" PRId64 " of %" PRId64 " pivots and %" PRId64
                              " of %" PRId64 " rows",
                              report->pivots_done, report->core, report->rows_done, report->rows));
}

static void resume(tropic_job *job)
{
    const tropic_mpi_checkpoint *store = job->options.checkpoint;
    if (job->comm->dry && tropic_has_core(job))
        tropic_read_shares(job->comm, NULL, &(tropic_manifest){.core = {1, 0, 1, 1, 1}},
                           &job->core);
    if (job->comm->dry || !store->encoded)
        return;
    tropic_resume(job->comm, store, &job->core);
    job->finished = store->saved.rows;
    job->report.resumed = job->comm->status == TROPIC_OK;
    job->report.rows_done = job->finished.count;
    /* Finished rows do not prove a closed core: the tree that made them may no longer fit. */
    job->report.pivots_done =
        job->finished.count == job->report.rows ? job->report.core : store->saved.core.pivots_done;
}

/* ---- Pivots ---- */

static int after_pivots(tropic_phase phase, int64_t done, int64_t total, void *user_data)
{
    tropic_job *job = user_data;
    job->report.pivots_done = done;
    return tropic_end_step(job, phase, done, total);
}

static void close_core(tropic_job *job)
{
    tropic_comm *comm = job->comm;
    tropic_closure_options options = {.block = job->options.block,
                                      .progress = after_pivots,
                                      .user_data = job,
                                      .cycle_vertex = &job->report.cycle_vertex};
    for (bool stopped = true; stopped && tropic_agree(comm);) {
        double start = omp_get_wtime();
        options.first_pivot = job->report.pivots_done;
        if (job->solver)
            tropic_close_core(comm, job->solver, &job->core, &options, &job->may_have_gaps);
        else
            tropic_close_dense(comm,
                               &(tropic_dense){job->algebra, job->core, NULL, &job->may_have_gaps},
                               &options);
        stopped = tropic_recover(comm, TROPIC_STOPPED);
        tropic_charge(&job->report.solve_seconds, &start);
        /* Ranks that have failed may differ in this, but then they no longer communicate. */
        if (job->report.pivots_done > options.first_pivot)
            tropic_act(job, tropic_agree_on_action(job));
    }
    job->may_have_gaps &= !job->solver || job->solver->may_overflow;
}

void tropic_solve(tropic_job *job)
{
    tropic_comm *comm = job->comm;
    tropic_mpi_apsp_report *report = &job->report;
    double start = omp_get_wtime();
    report->block = job->options.block;
    job->core = tropic_take_square(comm, job->algebra.type, report->core, &report->block);
    report->core_memory = job->core.local.memory;
    if (job->is_dense) {
        tropic_read_dense(job);
        tropic_identify(job);
    }
    tropic_charge(&report->read_seconds, &start);
    if (job->checkpoints)
        resume(job);
    tropic_charge(&report->checkpoint_seconds, &start);
    if (job->solver && job->finished.count < report->rows)
        tropic_ready_method(comm, job->solver, report->method, &job->question,
                            &report->cycle_vertex);
    tropic_charge(&report->solve_seconds, &start);
    /* Whatever is asked from here on waits for the end of a step, so that every run advances. */
    comm->interrupt = NULL;
    tropic_agree(comm);
    tropic_report_progress(job, TROPIC_PHASE_SETUP, 1, 1);
    tropic_clock_start(&job->clock, (double)report->core * (double)report->core *
                                        (double)tropic_type_size(job->algebra.type));
    if (job->finished.count < report->rows && tropic_has_core(job))
        close_core(job);
    if (tropic_agree(comm))
        tropic_write_rows(job);
    /* From here on no run writes the rows again, so they can share a file with the output. */
    if (job->checkpoints && job->identity.matrices && !comm->dry)
        save(job, NULL);
}
