/* One run of tropic_mpi_apsp. apsp.c takes it through the other files here, whose functions are
 * collective unless they say so. */
#ifndef TROPIC_MPI_CLOSURE_JOB_H
#define TROPIC_MPI_CLOSURE_JOB_H

#include "closure/sparse/table/table.h"
#include "mpi/closure/checkpoint/checkpoint.h"
#include "mpi/closure/job/clock.h"
#include "mpi/io/npy.h"

typedef struct tropic_job {
    tropic_comm *comm;
    tropic_mpi_apsp_options options;
    tropic_mpi_apsp_report report, *callers_report;
    tropic_identity identity;
    bool checkpoints; /* also in a plan, which has no handle */
    int request;      /* the largest result of this rank's callback */
    tropic_clock clock;

    tropic_algebra algebra;
    tropic_edges edges; /* of a dense matrix, only the vertices and the type */
    tropic_edge_array extracted;
    bool is_dense;
    tropic_npy_reader npy;
    tropic_entry_range dense_range; /* of this rank's part */

    const int32_t *sources, *no_through;
    int64_t source_count, no_through_count;
    tropic_question question; /* for all of a rank's rows */
    tropic_resources resources;

    tropic_solver *solver;            /* unless the input is dense */
    tropic_dist_matrix core, weights; /* the weights are a dense input's, for its predecessors */
    bool may_have_gaps;
    tropic_finished_rows finished;
} tropic_job;

/* Brings the caller's report up to date. */
void tropic_update_report(const tropic_job *job);

/* Does that and runs the callback. */
void tropic_report_progress(tropic_job *job, tropic_phase phase, int64_t done, int64_t total);

/* Local. Adds the time since *start to an account, and starts again. */
void tropic_charge(double *account, double *start);

/* Local. Whether the rows come from a closed dense matrix. */
static inline bool tropic_has_core(const tropic_job *job)
{
    return !job->solver || tropic_uses_core(job->solver, job->report.method);
}

/* Local. The output for one of the matrices, or NULL. */
static inline tropic_mpi_output *tropic_output_of(const tropic_mpi_apsp_options *options,
                                                  int matrix)
{
    tropic_mpi_output *const first[SUMS] = {options->distances, options->predecessors,
                                            options->origins, options->per_source};
    if (matrix < SUMS)
        return first[matrix];
    return options->sums && matrix - SUMS < options->skims ? options->sums[matrix - SUMS] : NULL;
}

/* A scenario that lists the paths of all the matrices. */
typedef struct tropic_setting {
    tropic_mpi_scenario scenario;
    const char *paths[MATRICES];
} tropic_setting;

/* ---- question.c ---- */

/* Rank 0's array on every rank. It may be NULL. */
const void *tropic_share_array(tropic_comm *comm, const void *array, int64_t count,
                               size_t item_bytes);

/* Gives every rank rank 0's method and counts. */
void tropic_share_counts(tropic_job *job);

/* Once the graph's size is known: checks the question, and gives every rank all of it. */
void tropic_share_question(tropic_job *job);

/* Local. Hashes the question into the identity. */
void tropic_identify_question(tropic_job *job);

/* ---- input.c ---- */

/* Gives every rank the edges, or leaves a dense matrix on disk. */
void tropic_open_input(tropic_job *job, tropic_semiring semiring);

/* Reads a dense input into the core and the weights. */
void tropic_read_dense(tropic_job *job);

/* Once the graph is in memory: completes the identity, writes the names and matches the checkpoint.
 */
void tropic_identify(tropic_job *job);

/* ---- solve.c ---- */

/* Resumes, closes the core and writes the rows, saving on the way. */
void tropic_solve(tropic_job *job);

/* After a step of any phase. Local: whether more than the next step is to follow. */
bool tropic_end_step(tropic_job *job, tropic_phase phase, int64_t done, int64_t total);
tropic_action tropic_agree_on_action(tropic_job *job);
void tropic_act(tropic_job *job, tropic_action action);

/* ---- rows.c ---- */

/* Makes and writes the rows that are left. */
void tropic_write_rows(tropic_job *job);

/* ---- plan.c ---- */

/* Refuses a job that is too large for the report's method, whatever its core: with `only_setup`,
 * just for the elimination. */
void tropic_check_early(tropic_job *job, const tropic_setting *setting, bool only_setup);

/* Fills the report's plan, and refuses one that does not fit. */
void tropic_plan(tropic_job *job, const tropic_setting *setting);

/* Local. Roughly how long the planned pivots and rows take. */
double tropic_predict_seconds(const tropic_job *job, const tropic_mpi_scenario *scenario);

#endif
