/* A job's steps: blocks of pivots, then chunks of rows, with a checkpoint after any of them. */
#include "closure/dense/dense.h"
#include "closure/dense/overflow.h"
#include "closure/dense/predecessors.h"
#include "closure/dense/share.h"
#include "closure/policy.h"
#include "core/arithmetic.h"
#include "core/view.h"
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

/* Adds the time since *start to an account, and starts again. */
static void charge(double *account, double *start)
{
    const double now = omp_get_wtime();
    *account += now - *start;
    *start = now;
}

/* ---- Checkpoints ---- */

/* Local. Whether the step is to be followed by more than the next one. */
static bool end_step(tropic_job *job, tropic_phase phase, int64_t done, int64_t total)
{
    tropic_report_progress(job, phase, done, total);
    if (job->checkpoints)
        tropic_clock_step(&job->clock);
    return job->request > 0 || job->clock.due != TROPIC_CONTINUE;
}

static tropic_action agree_on_action(tropic_job *job)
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
    const tropic_manifest next = {
        job->identity,
        job->solver ? job->solver->elimination.vertices : NULL,
        job->report.vertices - job->report.core,
        {.pivots_done = job->report.pivots_done, .block = job->report.block},
        .rows = job->finished};
    tropic_save(job->comm, job->options.checkpoint, next, core);
    *(core ? &job->report.checkpoint_seconds : &job->report.write_seconds) +=
        omp_get_wtime() - start;
    tropic_clock_saved(&job->clock, omp_get_wtime() - start);
}

static void act(tropic_job *job, tropic_action action)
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
    if (job->comm->dry)
        tropic_read_shares(job->comm, NULL, &(tropic_manifest){.core = {1, 0, 1, 1, 1}},
                           &job->core);
    if (job->comm->dry || !store->encoded)
        return;
    tropic_resume(job->comm, store, &job->core);
    job->finished = store->saved.rows;
    job->report.resumed = job->comm->status == TROPIC_OK;
    job->report.rows_done = job->finished.count;
    job->report.pivots_done =
        job->finished.count ? job->report.core : store->saved.core.pivots_done;
}

/* ---- Pivots ---- */

static int after_pivots(tropic_phase phase, int64_t done, int64_t total, void *user_data)
{
    tropic_job *job = user_data;
    job->report.pivots_done = done;
    return end_step(job, phase, done, total);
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
        charge(&job->report.solve_seconds, &start);
        /* Ranks that have failed may differ in this, but then they no longer communicate. */
        if (job->report.pivots_done > options.first_pivot)
            act(job, agree_on_action(job));
    }
    job->may_have_gaps &= !job->solver || job->solver->may_overflow;
}

/* ---- Rows ---- */

typedef struct row_worker {
    tropic_job *job;
    int matrices;
    int64_t chunk, unit;                         /* rows of a rank */
    tropic_matrix own[MATRICES], host[MATRICES]; /* where rows are made, and written from */
    int32_t *sources;
    tropic_predecessor_search search;
    tropic_writer *files[MATRICES];
    tropic_finished_rows unshared; /* what this rank has added since the last checkpoint */
} row_worker;

static void take_buffers(row_worker *self)
{
    tropic_job *job = self->job;
    tropic_comm *comm = job->comm;
    const int64_t n = job->report.vertices, rows = job->report.rows;
    const bool multiplies = job->is_dense && self->matrices == MATRICES;
    const bool uses_device = tropic_on_device(comm) && (job->solver || multiplies);
    tropic_solver_info info = {.row_block = 1};
    if (job->solver)
        job->solver->method->describe(comm, job->solver, &info);
    if (multiplies) {
        self->search = (tropic_predecessor_search){
            job->algebra, tropic_take_upload(comm, &job->weights), .closure = &job->core.local};
        info.row_block = tropic_ceil_div(tropic_band_rows(comm, &job->weights), comm->group.ranks);
    }
    const int64_t entry_bytes =
        (int64_t)tropic_type_size(job->algebra.type) + (self->matrices == MATRICES ? 4 : 0);
    self->unit = tropic_reduced(comm, TROPIC_REDUCE_MAX, info.row_block);
    self->chunk = tropic_chunk_rows(comm, rows, tropic_max(n, 1) * entry_bytes, self->unit,
                                    job->checkpoints ? job->options.block : 0, uses_device);
    /* The last rows are shared out evenly, in whole groups of lanes. */
    self->unit = tropic_min(tropic_min(self->unit, self->chunk), TROPIC_LANES);
    const int64_t most =
        tropic_min(tropic_min(self->chunk, rows),
                   tropic_round_up(tropic_ceil_div(rows, comm->group.ranks), self->unit));
    self->sources = tropic_take_array(comm, most, sizeof *self->sources);
    for (int m = 0; m < self->matrices; m++) {
        const tropic_type type = tropic_result_type(&job->identity, m);
        self->host[m] = tropic_take_matrix(comm, type, TROPIC_HOST, most, n);
        self->own[m] =
            uses_device ? tropic_take_matrix(comm, type, TROPIC_DEVICE, most, n) : self->host[m];
    }
}

static void start_files(row_worker *self)
{
    static tropic_writer nowhere; /* for a dry run, which leaves it alone */
    tropic_job *job = self->job;
    tropic_comm *comm = job->comm;
    tropic_mpi_output *const outputs[] = {job->options.distances, job->options.predecessors};
    if (job->checkpoints && !comm->dry)
        tropic_open_saved_rows(comm, job->options.checkpoint, &job->identity);
    for (int m = 0; m < MATRICES; m++) {
        if (!tropic_writes(&job->identity, m))
            continue;
        tropic_writer *file = comm->dry          ? &nowhere
                              : job->checkpoints ? &job->options.checkpoint->rows[m]
                                                 : &outputs[m]->partial;
        char header[TROPIC_NPY_HEADER_BYTES];
        tropic_result_header(&job->identity, m, header);
        if (comm->group.rank == 0)
            TROPIC_DO(comm,
                      tropic_file_reserve(file->path.text, file->descriptor,
                                          tropic_row_offset(&job->identity, m, job->report.rows)));
        if (job->finished.count == 0)
            tropic_writer_append(comm, file, header, comm->group.rank == 0 ? sizeof header : 0);
        self->files[m] = file;
    }
}

/* `distances` is this rank's part of `rows` of the result. */
static void compute_rows(row_worker *self, tropic_range rows, const tropic_dist_matrix *distances)
{
    tropic_job *job = self->job;
    tropic_comm *comm = job->comm;
    const tropic_matrix *predecessors =
        self->matrices == MATRICES ? &self->own[PREDECESSORS] : NULL;
    /* The search for gaps takes as long as the pivots, so it is spread over these steps. */
    const int64_t first = job->report.core * rows.first / job->report.rows;
    const int64_t end = job->report.core * (rows.first + rows.count) / job->report.rows;
    if (job->may_have_gaps)
        tropic_check_gaps(comm, &job->algebra, &job->core, (tropic_range){first, end - first});
    if (job->solver) {
        const tropic_closure_options options = {.sources = self->sources,
                                                .predecessors = predecessors};
        job->solver->method->rows(comm, job->solver, &job->core, &distances->local, &options);
        return;
    }
    const tropic_dist_matrix from =
        job->sources ? job->core : tropic_dist_rows(comm, &job->core, rows);
    tropic_redistribute(comm, &from, job->sources ? job->sources + rows.first : NULL, distances);
    self->search.band = job->sources ? NULL : &from;
    if (predecessors)
        tropic_find_predecessors(comm, &self->search, distances, self->sources, *predecessors);
}

static void write_rows(row_worker *self, int64_t first)
{
    const tropic_job *job = self->job;
    tropic_comm *comm = job->comm;
    for (int m = 0; m < self->matrices; m++) {
        const tropic_matrix *rows = &self->host[m];
        tropic_move(comm, comm->context, self->own[m], *rows);
        if (m == DISTANCES && tropic_works(comm))
            tropic_summarise(comm, job->algebra.semiring, rows, &self->unshared.figures);
        if (self->files[m] && job->checkpoints && tropic_works(comm))
            self->unshared.digests[m] += tropic_digest_rows(comm, rows, first);
        if (self->files[m])
            tropic_writer_append(comm, self->files[m], rows->data, tropic_view_bytes(rows));
    }
}

static void take_step(row_worker *self)
{
    tropic_job *job = self->job;
    const int rank = job->comm->group.rank, ranks = job->comm->group.ranks;
    const tropic_range rows = {
        job->finished.count,
        tropic_min(job->report.rows - job->finished.count, self->chunk * ranks)};
    const int64_t each =
        tropic_min(self->chunk, tropic_round_up(tropic_ceil_div(rows.count, ranks), self->unit));
    const int64_t first = rows.first + tropic_min(rows.count, rank * each);
    const int64_t count = tropic_min(each, rows.first + rows.count - first);
    for (int m = 0; m < self->matrices; m++)
        self->own[m].rows = self->host[m].rows = count;
    for (int64_t i = 0; self->sources && i < count; i++)
        self->sources[i] = job->sources ? job->sources[first + i] : (int32_t)(first + i);
    const tropic_dist_matrix distances = {
        tropic_distribution_by_rows(ranks, rows.count, job->report.vertices, each),
        self->own[DISTANCES]};
    double start = omp_get_wtime();
    compute_rows(self, rows, &distances);
    /* Without predecessors, a dense matrix's rows are only gathered. */
    charge(job->solver || self->matrices == MATRICES ? &job->report.solve_seconds
                                                     : &job->report.write_seconds,
           &start);
    write_rows(self, first);
    charge(&job->report.write_seconds, &start);
    job->report.rows_done = job->finished.count += rows.count;
}

static void share_progress(row_worker *self)
{
    tropic_job *job = self->job;
    tropic_merge_summaries(job->comm, &self->unshared.figures, &job->finished.figures);
    tropic_allreduce(job->comm, TROPIC_REDUCE_SUM, MATRICES, (int64_t *)self->unshared.digests);
    for (int m = 0; m < MATRICES; m++)
        job->finished.digests[m] += self->unshared.digests[m];
    self->unshared = (tropic_finished_rows){0};
}

static void finish_rows(tropic_job *job)
{
    const int64_t rows = job->report.rows;
    row_worker self = {.job = job,
                       .matrices = tropic_writes(&job->identity, PREDECESSORS) ? MATRICES : 1};
    take_buffers(&self);
    start_files(&self);
    while (job->finished.count < rows && tropic_agree(job->comm)) {
        take_step(&self);
        if (job->comm->dry)
            return;
        end_step(job, TROPIC_PHASE_SOURCES, job->finished.count, rows);
        const tropic_action action =
            job->finished.count < rows ? agree_on_action(job) : TROPIC_CONTINUE;
        if (action != TROPIC_CONTINUE || job->finished.count == rows)
            share_progress(&self);
        act(job, action);
    }
    tropic_free_csr(&self.search.out_edges);
    /* From here on no run writes the rows again, so they can share a file with the output. */
    if (job->checkpoints && job->identity.matrices && !job->comm->dry)
        save(job, NULL);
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
    charge(&report->read_seconds, &start);
    if (job->checkpoints)
        resume(job);
    charge(&report->checkpoint_seconds, &start);
    /* Whatever is asked from here on waits for the end of a step, so that every run advances. */
    comm->interrupt = NULL;
    tropic_report_progress(job, TROPIC_PHASE_SETUP, 1, 1);
    tropic_clock_start(&job->clock, (double)report->core * (double)report->core *
                                        (double)tropic_type_size(job->algebra.type));
    if (job->finished.count < report->rows)
        close_core(job);
    if (tropic_agree(comm))
        finish_rows(job);
}
