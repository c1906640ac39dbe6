/* Batch jobs: outputs, checkpoints, and all of `tropic apsp` as one call. <tropic/mpi.h> includes
 * this header, and its rules hold here.
 *
 * Files    All ranks must see one directory, with at least close-to-open consistency, as on NFS.
 *          One that they do not share gives TROPIC_BAD_FILE when the handle is opened. A file that
 *          another run holds, and a failed write, give TROPIC_IO_ERROR. Only Tropic's own
 *          unfinished files are ever deleted.
 * Handles  belong to their grid, which must outlive them. */
#ifndef TROPIC_MPI_JOB_H
#define TROPIC_MPI_JOB_H

#include <tropic/graph.h>
#include <tropic/mpi.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Not collective. The bytes of host memory that this rank may still take: its share of what the
 * node and the job's cgroup have left, within `ulimit`. Unless it is NULL, *limit gets static text
 * that names the tightest of these. */
double tropic_mpi_memory_left(const tropic_mpi_grid *grid, const char **limit);

/* ---- Outputs ---- */

/* A file that all ranks write as PATH.partial, and that gets its name only when it is complete. */
typedef struct tropic_mpi_output tropic_mpi_output;

/* Collective. It replaces what a killed run left. */
tropic_status tropic_mpi_output_open(tropic_mpi_grid *grid, const char *path,
                                     tropic_mpi_output **output);

/* Collective. Refuses outputs that will not fit their file systems with these sizes. Here and in
 * tropic_mpi_output_publish, the list starts with an output, and later NULLs are passed over. */
tropic_status tropic_mpi_output_reserve(int count, tropic_mpi_output *const *outputs,
                                        const double *bytes);

/* Collective. Appends every rank's bytes, perhaps none, in rank order. */
tropic_status tropic_mpi_output_append(tropic_mpi_output *output, const void *data, int64_t bytes);

/* Collective. Writes a matrix to an empty output, as tropic_mpi_write_npy does. */
tropic_status tropic_mpi_output_write_npy(tropic_mpi_output *output, tropic_context *context,
                                          const tropic_mpi_matrix *matrix);

/* Collective. Flushes all to disk, and then renames them in order. */
tropic_status tropic_mpi_output_publish(int count, tropic_mpi_output *const *outputs);

/* Not collective. Both remove an unpublished file, and accept NULL. The first may be called from a
 * signal handler that then ends the process. */
void tropic_mpi_output_abandon(tropic_mpi_output *output);
void tropic_mpi_output_close(tropic_mpi_output *output);

/* ---- Checkpoints ---- */

/* A locked directory that holds the last good checkpoint of one closure. A kill or a failed write
 * at any moment leaves that whole. One that is damaged, or is from another closure, gives
 * TROPIC_BAD_FILE and is left as it is. */
typedef struct tropic_mpi_checkpoint tropic_mpi_checkpoint;

/* Collective. Makes the directory if need be. */
tropic_status tropic_mpi_checkpoint_open(tropic_mpi_grid *grid, const char *directory,
                                         tropic_mpi_checkpoint **checkpoint);

/* Collective. `matrix` holds the weights, by which the checkpoint knows its closure. If some of it
 * was saved, with any ranks and layout, `matrix` becomes that, and is unspecified if the files turn
 * out damaged. *first_pivot is for tropic_mpi_closure's options: the pivots done, or 0. */
tropic_status tropic_mpi_checkpoint_load(tropic_mpi_checkpoint *checkpoint, tropic_context *context,
                                         tropic_semiring semiring, const tropic_mpi_matrix *matrix,
                                         int64_t *first_pivot);

/* Collective, after a load. Saves a matrix in square blocks whose closure stopped with
 * `pivots_done`, the last `done` that its callback saw. */
tropic_status tropic_mpi_checkpoint_save(tropic_mpi_checkpoint *checkpoint, tropic_context *context,
                                         const tropic_mpi_matrix *matrix, int64_t pivots_done);

/* Collective. Deletes what was saved, and leaves the directory. */
tropic_status tropic_mpi_checkpoint_discard(tropic_mpi_checkpoint *checkpoint);

/* Not collective. Accepts NULL. */
void tropic_mpi_checkpoint_close(tropic_mpi_checkpoint *checkpoint);

/* ---- Shortest paths from a graph to files ---- */

#define TROPIC_MPI_MAX_SKIMS 8

/* Start from TROPIC_MPI_APSP_OPTIONS_INIT. */
typedef struct tropic_mpi_apsp_options {
    size_t size;

    /* The graph is a square .npy matrix, which the ranks read in parallel, with the type of
     * `npy_options` if they have one. Or else it is rank 0's `graph`, or else rank 0's `edges`. */
    const char *npy_path;
    const tropic_graph_options *npy_options;
    const tropic_graph *graph;
    const tropic_edges *edges;

    /* Rank 0's: the source of each row of the result. NULL means all vertices, in order. */
    const int32_t *sources;
    int64_t source_count;

    /* Empty outputs, or NULL: two .npy files, and the vertices' names, one a line. Rows stream to
     * them, so the result may be larger than memory. They are published together at the end. */
    tropic_mpi_output *distances, *predecessors, *names;

    /* With a checkpoint the job resumes from it, saves every `checkpoint_seconds` (0: 1800), and
     * saves and stops in good time before `time_limit` seconds (0: none) of this call have passed.
     * It finishes at least one step first. It discards the checkpoint when no run could add to it.
     */
    tropic_mpi_checkpoint *checkpoint;
    double checkpoint_seconds, time_limit;

    /* Vertices in a block. With a checkpoint, also the most rows that a rank finishes in a step. */
    int64_t block;

    /* Each rank's own, or NULL. A positive result on any rank saves and stops. Set-up, which has
     * nothing to save, is reported too. The report is up to date whenever it runs. */
    tropic_progress_callback progress;
    void *user_data;

    /* Rank 0's, as in tropic_closure_options. `names` then lists the targets. A job that resumes
     * keeps its checkpoint's method. With `nearest`, the result is one row. */
    tropic_method method;
    const int32_t *targets, *no_through;
    int64_t target_count, no_through_count;
    const double *cutoff;
    int nearest;
    const double *along;

    /* More outputs, or NULL, for those matrices. Each of the `skims` has a file in `sums`. */
    tropic_mpi_output *origins, *per_source;
    tropic_mpi_output *const *sums;
    int64_t skims; /* at most TROPIC_MPI_MAX_SKIMS */
} tropic_mpi_apsp_options;

#define TROPIC_MPI_APSP_OPTIONS_INIT                                                              \
    {                                                                                             \
        sizeof(tropic_mpi_apsp_options), NULL, NULL, NULL, NULL, NULL, 0, NULL, NULL, NULL, NULL, \
            0, 0, 0, NULL, NULL, TROPIC_METHOD_AUTO, NULL, NULL, 0, 0, NULL, 0, NULL, NULL, NULL, \
            NULL, 0                                                                               \
    }

/* Start from TROPIC_MPI_APSP_REPORT_INIT. It is filled as far as the call came. */
typedef struct tropic_mpi_apsp_report {
    size_t size;

    /* The graph. Edges leave out self-loops, and are -1 until a dense matrix has been read. */
    int64_t vertices, edges, nan_count, rows, columns;
    tropic_type type;

    /* The plan. The core is what is closed as a dense matrix. */
    tropic_method method;
    int grid_rows, grid_cols;
    tropic_memory core_memory;
    int64_t core, block;
    /* A rank's peak: all of its resident memory, and what it takes on a GPU. 0 until planned. */
    double host_bytes, device_bytes;
    double predicted_seconds; /* in an estimate only: computing, without reading and writing */

    int resumed;
    int stop_request; /* the callback's result that stopped it, or 0 */
    int64_t pivots_done, rows_done;
    int64_t cycle_vertex; /* on an improving cycle, or -1 */

    /* Of a whole result: the pairs with a path, and of those the ones at a finite distance. Their
     * sum is sum_high * 2^64 + sum_low for the integer types and bool, and real_sum for floats. */
    int64_t reachable_pairs, finite_pairs;
    int64_t sum_high;
    uint64_t sum_low;
    int64_t integer_min, integer_max;
    long double real_sum;
    double real_min, real_max;
    int leaves_range; /* a float distance may have become infinite, or the zero */

    /* This rank's, in this call. Writing includes the summary and copies from a GPU. */
    double read_seconds, solve_seconds, write_seconds, checkpoint_seconds;
} tropic_mpi_apsp_report;

#define TROPIC_MPI_APSP_REPORT_INIT                                                              \
    {                                                                                            \
        sizeof(tropic_mpi_apsp_report), 0, 0, 0, 0, 0, TROPIC_F32, TROPIC_METHOD_AUTO, 0, 0,     \
            TROPIC_HOST, 0, 0, 0, 0, 0, 0, 0, 0, 0, -1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0 \
    }

/* Collective. Finds the best paths, as `tropic apsp` does. Before any heavy work it refuses a job
 * that does not fit memory (TROPIC_OUT_OF_MEMORY) or the disks (TROPIC_IO_ERROR), and says what
 * would. After TROPIC_STOPPED, the same call with new outputs resumes. `report` may be NULL. */
tropic_status tropic_mpi_apsp(tropic_mpi_grid *grid, tropic_context *context,
                              tropic_semiring semiring, const tropic_mpi_apsp_options *options,
                              tropic_mpi_apsp_report *report);

/* Where a job would run and write. Start from TROPIC_MPI_SCENARIO_INIT, which NULL also means. */
typedef struct tropic_mpi_scenario {
    size_t size;
    int ranks, grid_rows; /* 0 for both: this grid. 0 for the rows alone: the squarest */
    int on_gpu;           /* non-zero: on GPUs, even if this context has none */
    const char *distances_path, *predecessors_path, *checkpoint_directory; /* or NULL */
    const char *origins_path, *per_source_path;
    const char *const *sums_paths; /* one for each of the options' skims */
} tropic_mpi_scenario;

#define TROPIC_MPI_SCENARIO_INIT                                                 \
    {                                                                            \
        sizeof(tropic_mpi_scenario), 0, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL \
    }

/* Collective. Plans that job, with the scenario's paths in place of the options' handles, and
 * writes nothing. It reads and orders a sparse graph, but reads only the start of a dense one.
 * If one rank of the plan would be refused here, it returns that refusal with the plan filled in.
 */
tropic_status tropic_mpi_closure_estimate(tropic_mpi_grid *grid, tropic_context *context,
                                          tropic_semiring semiring,
                                          const tropic_mpi_apsp_options *options,
                                          const tropic_mpi_scenario *scenario,
                                          tropic_mpi_apsp_report *report);

#ifdef __cplusplus
}
#endif

#endif
