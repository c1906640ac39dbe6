/* A job's rows, a chunk at a time: each rank makes its share, sums it up and writes it. */
#include "closure/dense/dense.h"
#include "closure/dense/overflow.h"
#include "closure/dense/predecessors.h"
#include "closure/dense/share.h"
#include "closure/policy.h"
#include "closure/sparse/table/finish.h"
#include "core/arithmetic.h"
#include "core/view.h"
#include "mpi/closure/job/job.h"

#include <omp.h>

typedef struct row_worker {
    tropic_job *job;
    int64_t chunk, unit; /* rows of a rank */
    tropic_table *table; /* unless the input is dense */
    /* A core gives whole rows, which are finished here: in place, if they are what was asked. */
    bool finishes, is_whole;
    tropic_finisher finisher;
    tropic_zones no_zones;
    tropic_answer own, made, result; /* where rows are made; on the host; and as they are written */
    tropic_matrix figures;
    int32_t *sources;
    tropic_predecessor_search search;
    tropic_writer *files[MATRICES];
    tropic_finished_rows unshared; /* what this rank has added since the last checkpoint */
} row_worker;

/* Opens the source of the rows, and returns the multiple in which it is quickest. */
static int64_t open_rows(row_worker *self, const tropic_question *made)
{
    tropic_job *job = self->job;
    tropic_comm *comm = job->comm;
    if (job->solver) {
        job->solver->core = job->core;
        self->table = tropic_open_table(comm, job->solver, job->report.method, made);
        return self->table ? self->table->unit : 1;
    }
    if (!made->predecessors)
        return 1;
    self->search = (tropic_predecessor_search){
        job->algebra, tropic_take_upload(comm, &job->weights), .closure = &job->core.local};
    return tropic_ceil_div(tropic_band_rows(comm, &job->weights), comm->group.ranks);
}

static void choose_chunk(row_worker *self, const tropic_question *made, int64_t unit,
                         bool uses_device)
{
    const tropic_job *job = self->job;
    tropic_comm *comm = job->comm;
    const tropic_type type = job->algebra.type;
    /* A row that is not kept still takes its time, and a step should be short. */
    const int64_t row_bytes = tropic_max(tropic_answer_row_bytes(type, made),
                                         job->report.vertices * (int64_t)tropic_type_size(type));
    unit = tropic_reduced(comm, TROPIC_REDUCE_MAX, unit);
    self->chunk = tropic_chunk_rows(comm, job->report.rows, row_bytes, unit,
                                    job->checkpoints ? job->options.block : 0, uses_device);
    const bool only_sums = job->report.method == TROPIC_METHOD_TREE && !made->distances &&
                           !made->skims && !job->resources.on_device;
    const bool shares_files = comm->group.ranks > 1 && job->identity.matrices;
    const tropic_row_use use = job->checkpoints ? TROPIC_ROWS_SAVED
                               : only_sums      ? TROPIC_ROWS_SUMMED
                               : shares_files   ? TROPIC_ROWS_SHARED
                                                : TROPIC_ROWS_PRIVATE;
    const int64_t least = tropic_least_chunk_rows(use, row_bytes, unit);
    if (!self->finishes)
        self->chunk = tropic_max(1, tropic_min(tropic_max(self->chunk, least), made->rows));
    /* The last rows are shared out evenly, in whole groups of lanes. */
    self->unit = tropic_min(tropic_min(unit, self->chunk), TROPIC_LANES);
}

static void take_buffers(row_worker *self)
{
    tropic_job *job = self->job;
    tropic_comm *comm = job->comm;
    const tropic_question *asked = &job->question;
    const tropic_type type = job->algebra.type;
    const int64_t n = job->report.vertices, rows = job->report.rows;
    self->is_whole = !asked->targets && !asked->cutoff.applies && !asked->nearest_of &&
                     !asked->skims && !job->no_through_count;
    self->finishes = !job->solver || (tropic_has_core(job) && self->is_whole);
    tropic_question made = *asked;
    made.rows = tropic_ceil_div(rows, comm->group.ranks);
    if (self->finishes) {
        made =
            (tropic_question){made.rows, n, .distances = true, .predecessors = asked->predecessors};
    } else {
        const int64_t most = tropic_affordable_rows(tropic_answer_row_bytes(type, asked),
                                                    job->resources.bytes, job->resources.on_device);
        made.rows = tropic_min(made.rows, job->checkpoints && job->options.block
                                              ? tropic_min(most, job->options.block)
                                              : most);
    }
    const int64_t unit = open_rows(self, &made);
    const bool uses_device =
        tropic_on_device(comm) && (self->table ? self->table->writes_device : made.predecessors);
    choose_chunk(self, &made, unit, uses_device);
    const int64_t most =
        tropic_min(tropic_min(self->chunk, rows),
                   tropic_round_up(tropic_ceil_div(rows, comm->group.ranks), self->unit));
    self->sources =
        tropic_take_array(comm, tropic_max(most, asked->nearest_of), sizeof *self->sources);
    self->own = self->result = self->made =
        tropic_take_answer(comm, type, &made, TROPIC_HOST, most);
    if (uses_device)
        self->own = tropic_take_answer(comm, type, &made, TROPIC_DEVICE, most);
    self->own.tallies = self->made.tallies;
    if (self->finishes) {
        self->no_zones.given = job->edges;
        self->finisher = tropic_take_finisher(comm, &job->algebra, &self->no_zones, asked,
                                              tropic_context_threads(&comm->host));
        if (self->is_whole)
            self->result.tallies = tropic_take_array(comm, most, sizeof(tropic_tally));
        else
            self->result = tropic_take_answer(comm, type, asked, TROPIC_HOST, most);
    }
    self->figures = tropic_take_matrix(comm, TROPIC_F64, TROPIC_HOST, most, 3);
}

static void start_files(row_worker *self)
{
    static tropic_writer nowhere; /* for a dry run, which leaves it alone */
    tropic_job *job = self->job;
    tropic_comm *comm = job->comm;
    if (job->checkpoints && !comm->dry)
        tropic_open_saved_rows(comm, job->options.checkpoint, &job->identity);
    for (int m = 0; m < MATRICES; m++) {
        if (!tropic_writes(&job->identity, m))
            continue;
        tropic_writer *file = comm->dry          ? &nowhere
                              : job->checkpoints ? &job->options.checkpoint->rows[m]
                                                 : &tropic_output_of(&job->options, m)->partial;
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

/* `own` is this rank's part of `rows` of the result, in which each rank has up to `each`. */
static void compute_rows(row_worker *self, tropic_range rows, int64_t each,
                         const tropic_answer *own)
{
    tropic_job *job = self->job;
    tropic_comm *comm = job->comm;
    /* The search for gaps takes as long as the pivots, so it is spread over these steps. */
    const int64_t first = job->report.core * rows.first / job->report.rows;
    const int64_t end = job->report.core * (rows.first + rows.count) / job->report.rows;
    if (job->may_have_gaps)
        tropic_check_gaps(comm, &job->algebra, &job->core, (tropic_range){first, end - first});
    if (self->table) {
        self->table->fill(comm, self->table, own);
        return;
    }
    const tropic_dist_matrix distances = {
        tropic_distribution_by_rows(comm->group.ranks, rows.count, job->report.vertices, each),
        own->distances};
    const tropic_dist_matrix from =
        job->sources ? job->core : tropic_dist_rows(comm, &job->core, rows);
    tropic_redistribute(comm, &from, job->sources ? job->sources + rows.first : NULL, &distances);
    self->search.band = job->sources ? NULL : &from;
    if (job->question.predecessors)
        tropic_find_predecessors(comm, &self->search, &distances, self->sources, own->predecessors);
}

static tropic_matrix matrix_of(const row_worker *self, const tropic_answer *rows, int matrix)
{
    const tropic_matrix first[SUMS] = {rows->distances, rows->predecessors, rows->origins,
                                       tropic_view_rows(self->figures, 0, rows->distances.rows)};
    return matrix < SUMS ? first[matrix] : tropic_view_matrices(rows->sums, matrix - SUMS, 1);
}

static void write_rows(row_worker *self, int64_t first, const tropic_answer *own)
{
    const tropic_job *job = self->job;
    tropic_comm *comm = job->comm;
    const int64_t count = own->distances.rows;
    const tropic_answer made = tropic_answer_rows(&self->made, 0, count);
    tropic_answer result = tropic_answer_rows(&self->result, 0, count);
    tropic_copy_answer(comm, own, &made);
    result.sources = self->sources;
    if (self->finishes && self->is_whole)
        tropic_tally_rows(comm, &job->algebra, &result);
    else if (self->finishes)
        tropic_finish_rows(comm, &self->finisher, &made, &result);
    if (tropic_works(comm))
        tropic_summarise(job->algebra.is_real, result.tallies, count, &self->unshared.figures);
    for (int64_t row = 0; self->files[PER_SOURCE] && row < count && tropic_works(comm); row++)
        tropic_figures_of(&job->algebra, &result.tallies[row],
                          tropic_view_at(&self->figures, row, 0));
    for (int m = 0; m < MATRICES; m++) {
        if (!self->files[m])
            continue;
        const tropic_matrix rows = matrix_of(self, &result, m);
        if (job->checkpoints && tropic_works(comm))
            self->unshared.digests[m] += tropic_digest_rows(comm, &rows, first);
        tropic_writer_append(comm, self->files[m], rows.data, tropic_view_bytes(&rows));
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
    for (int64_t i = 0; self->sources && i < count * tropic_max(job->question.nearest_of, 1); i++) {
        const int32_t source = job->sources ? job->sources[first + i] : (int32_t)(first + i);
        self->sources[i] = job->solver ? tropic_start_of(&job->solver->zones, source) : source;
    }
    tropic_answer own = tropic_answer_rows(&self->own, 0, count);
    own.sources = self->sources;
    double start = omp_get_wtime();
    compute_rows(self, rows, each, &own);
    /* Without predecessors, a dense matrix's rows are only gathered. */
    tropic_charge(job->solver || job->question.predecessors ? &job->report.solve_seconds
                                                            : &job->report.write_seconds,
                  &start);
    write_rows(self, first, &own);
    tropic_charge(&job->report.write_seconds, &start);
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

void tropic_write_rows(tropic_job *job)
{
    const int64_t rows = job->report.rows;
    row_worker self = {.job = job};
    double start = omp_get_wtime();
    if (job->finished.count < rows)
        take_buffers(&self);
    tropic_charge(&job->report.solve_seconds, &start);
    start_files(&self);
    while (job->finished.count < rows && tropic_agree(job->comm)) {
        take_step(&self);
        if (job->comm->dry)
            break;
        start = omp_get_wtime();
        tropic_end_step(job, TROPIC_PHASE_SOURCES, job->finished.count, rows);
        const tropic_action action =
            job->finished.count < rows ? tropic_agree_on_action(job) : TROPIC_CONTINUE;
        if (action != TROPIC_CONTINUE || job->finished.count == rows)
            share_progress(&self);
        /* Here a rank waits for the slowest. */
        tropic_charge(&job->report.solve_seconds, &start);
        tropic_act(job, action);
    }
    tropic_close_table(self.table);
    tropic_free_csr(&self.search.out_edges);
}
