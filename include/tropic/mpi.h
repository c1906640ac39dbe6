/* Tropic across MPI ranks: grids, block-cyclic matrices and the distributed product.
 *
 * The rules of <tropic/tropic.h> hold here too, with these additions.
 *
 * MPI        The caller initialises MPI; MPI_THREAD_FUNNELED is enough. Calls marked "collective"
 *            are made by every rank of the grid, in one order. Contexts, local views and result
 *            pointers are each rank's own; all other arguments must be equal on all ranks.
 * Threads    A grid, with its plans, serves one call at a time. With a NULL context a product uses
 *            no more threads than tropic_mpi_grid_info suggests.
 * Errors     A collective call returns one status and one message on all ranks, also when only
 *            one rank fails or the ranks' arguments differ. Arguments and workspace are settled
 *            before any data moves; after a later failure the outputs are unspecified. Two
 *            failures cannot be shared: a NULL grid or plan, and an MPI library that has stopped
 *            working. The latter gives TROPIC_MPI_ERROR on the ranks that notice, now and in later
 *            calls on the grid, and calls for MPI_Abort.
 * Waiting    Collective calls start after the work queued on the context's stream, return when
 *            they are done, and refuse a capturing stream.
 */
#ifndef TROPIC_MPI_H
#define TROPIC_MPI_H

/* MPI's removed C++ bindings would need a library of their own at link time. */
#if defined(__cplusplus) && !defined(OMPI_SKIP_MPICXX)
#define OMPI_SKIP_MPICXX 1
#endif
#if defined(__cplusplus) && !defined(MPICH_SKIP_MPICXX)
#define MPICH_SKIP_MPICXX 1
#endif

#include <mpi.h>
#include <tropic/tropic.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Grids ---- */

/* The ranks of a communicator, arranged in rows and columns. */
typedef struct tropic_mpi_grid tropic_mpi_grid;

/* Collective over `comm`, which it duplicates. rows * cols must be its size. A 0 for one of them
 * is derived from the other, and for both gives the squarest grid with rows <= cols. Ranks fill
 * the grid row by row or column by column, as with BLACS's orders "R" and "C". */
tropic_status tropic_mpi_grid_create(MPI_Comm comm, int rows, int cols, tropic_layout order,
                                     tropic_mpi_grid **grid);

/* The same for a Fortran handle, or for mpi4py's comm.py2f(). */
tropic_status tropic_mpi_grid_create_fortran(MPI_Fint comm, int rows, int cols, tropic_layout order,
                                             tropic_mpi_grid **grid);

/* Collective. Destroy the grid's plans first. Accepts NULL. */
void tropic_mpi_grid_destroy(tropic_mpi_grid *grid);

/* Collective, before the grid has matrices or plans. Numbers its ranks anew, so that each node
 * holds a compact block of the grid and fewer panels cross the network. Rank 0 stays rank 0; from
 * now on roots and tropic_mpi_grid_info count in the new order. Nothing changes unless the nodes
 * have equally many ranks. */
tropic_status tropic_mpi_grid_place_by_node(tropic_mpi_grid *grid);

/* How data in device memory reaches other ranks. A grid starts with the one that the environment
 * names in TROPIC_MPI_TRANSPORT: host, which is the default, mpi or nccl. */
typedef enum tropic_mpi_transport {
    TROPIC_MPI_TRANSPORT_HOST = 0, /* through pinned host memory and MPI */
    TROPIC_MPI_TRANSPORT_MPI = 1,  /* panels go straight to a CUDA-aware MPI */
    TROPIC_MPI_TRANSPORT_NCCL = 2  /* all stays on the GPUs; each rank needs one of its own */
} tropic_mpi_transport;

/* Collective. Chooses the transport of later calls and plans, and tries it on `context`. Where it
 * cannot work, this gives TROPIC_UNSUPPORTED with the cause and changes nothing; products and
 * closures refuse such contexts too. NCCL's communicators last as long as the grid, on one GPU. */
tropic_status tropic_mpi_grid_set_transport(tropic_mpi_grid *grid, tropic_context *context,
                                            tropic_mpi_transport transport);

/* The library owns this struct, and later versions only append fields. */
typedef struct tropic_mpi_grid_info {
    int rows, cols;
    int row, col;    /* this rank's place */
    int rank, ranks; /* as in the communicator, unless placed by node */
    /* Among the grid's ranks on this node. A rank's GPU is node_rank modulo the GPUs it sees. */
    int node_rank, node_ranks;
    /* Threads for this rank's context: OMP_NUM_THREADS if set, and otherwise its share of the
     * CPUs in its affinity mask. */
    int threads;
    /* CPUs of this node that the launcher may use, but that those threads would leave idle. */
    int idle_cpus;
    /* Non-zero if panels in device memory go straight to MPI, and not through the host. That
     * takes a CUDA-aware MPI, and its transport or TROPIC_MPI_DEVICE_BUFFERS=1. */
    int device_buffers;
    tropic_mpi_transport transport; /* the one that was asked for */
} tropic_mpi_grid_info;

/* Not collective. The result lasts as long as the grid; it is NULL for a NULL grid. */
const tropic_mpi_grid_info *tropic_mpi_grid_describe(const tropic_mpi_grid *grid);

/* Collective. Shares the outcome of a local call, such as making a context: every rank gets the
 * status and the tropic_last_error() of the lowest rank that failed, or TROPIC_OK. */
tropic_status tropic_mpi_agree(tropic_mpi_grid *grid, tropic_status status);

/* ---- Distributed matrices ---- */

/* 2D block-cyclic, as in ScaLAPACK: block (I, J) lives at grid row (source_row + I) mod rows and
 * grid column (source_col + J) mod cols. Everything counts from 0. */
typedef struct tropic_mpi_layout {
    int64_t rows, cols;
    int64_t row_block, col_block;
    int source_row, source_col;
} tropic_mpi_layout;

/* `local` views this rank's blocks, side by side in the caller's memory, with any strides and a
 * batch of 1. A rank that owns nothing may leave its data NULL. */
typedef struct tropic_mpi_matrix {
    tropic_mpi_layout layout;
    tropic_matrix local;
} tropic_mpi_matrix;

/* The next seven calls are not collective and set no error. Those that return a number return -1
 * for an invalid argument; the call that receives a layout or a matrix checks it. */

/* Well-balanced blocks of at most 512. Such layouts of A, B and C line up with each other. */
tropic_mpi_layout tropic_mpi_default_layout(const tropic_mpi_grid *grid, int64_t rows,
                                            int64_t cols);

/* Wraps the column-major local array of a ScaLAPACK descriptor. The grid must have the shape and
 * order of the descriptor's BLACS context, which is not read. */
tropic_mpi_matrix tropic_mpi_view_scalapack(const tropic_mpi_grid *grid, const void *data,
                                            tropic_type type, tropic_memory memory,
                                            const int descriptor[9]);

/* The shape of this rank's local view. */
int64_t tropic_mpi_local_rows(const tropic_mpi_grid *grid, const tropic_mpi_layout *layout);
int64_t tropic_mpi_local_cols(const tropic_mpi_grid *grid, const tropic_mpi_layout *layout);

/* The global index of one of this rank's rows or columns. */
int64_t tropic_mpi_global_row(const tropic_mpi_grid *grid, const tropic_mpi_layout *layout,
                              int64_t local_row);
int64_t tropic_mpi_global_col(const tropic_mpi_grid *grid, const tropic_mpi_layout *layout,
                              int64_t local_col);

/* The rank that owns an element. Its place there is stored unless the pointers are NULL. */
int tropic_mpi_locate(const tropic_mpi_grid *grid, const tropic_mpi_layout *layout, int64_t row,
                      int64_t col, int64_t *local_row, int64_t *local_col);

/* Collective. Allocates uninitialised, row-major local blocks, on all ranks or on none. Each rank
 * frees its own with tropic_free(context, memory, matrix->local.data). */
tropic_status tropic_mpi_allocate(tropic_mpi_grid *grid, tropic_context *context,
                                  const tropic_mpi_layout *layout, tropic_type type,
                                  tropic_memory memory, tropic_mpi_matrix *matrix);

/* ---- Moving matrices ---- */

/* These are collective, and work through a few tens of megabytes on each rank. */

/* Between a distributed matrix and a whole one on `root`. Other ranks may pass NULL for it. */
tropic_status tropic_mpi_scatter(tropic_mpi_grid *grid, tropic_context *context, int root,
                                 const tropic_matrix *whole, const tropic_mpi_matrix *to);
tropic_status tropic_mpi_gather(tropic_mpi_grid *grid, tropic_context *context, int root,
                                const tropic_mpi_matrix *from, const tropic_matrix *whole);

/* Copies `from`, or its transpose, into another layout. `to` lies on to_grid, which has the same
 * ranks in the same order in any shape; NULL means `grid`. */
tropic_status tropic_mpi_redistribute(tropic_mpi_grid *grid, tropic_context *context,
                                      tropic_transpose trans, const tropic_mpi_matrix *from,
                                      const tropic_mpi_grid *to_grid, const tropic_mpi_matrix *to);

/* Reads a .npy file of the matrix's shape, which every rank must see. Elements are converted as by
 * tropic_npy_convert, and <tropic/graph.h> also tells a file's shape and type. Unless it is NULL,
 * *nan_count becomes the number of NaNs in the whole file. After TROPIC_BAD_FILE or
 * TROPIC_IO_ERROR the matrix's contents are unspecified. */
tropic_status tropic_mpi_read_npy(tropic_mpi_grid *grid, tropic_context *context, const char *path,
                                  tropic_semiring semiring, const tropic_mpi_matrix *matrix,
                                  int64_t *nan_count);

typedef enum tropic_mpi_write_mode {
    TROPIC_MPI_REPLACE = 0, /* renames a complete temporary file, so a failure harms nothing */
    TROPIC_MPI_IN_PLACE = 1 /* writes at the path itself, for callers that do the renaming */
} tropic_mpi_write_mode;

/* Writes a .npy file in C order and flushes it to disk. TROPIC_IO_ERROR. */
tropic_status tropic_mpi_write_npy(tropic_mpi_grid *grid, tropic_context *context, const char *path,
                                   tropic_mpi_write_mode mode, const tropic_mpi_matrix *matrix);

/* ---- Products ---- */

/* Which matrix a product leaves where it is. */
typedef enum tropic_mpi_method {
    TROPIC_MPI_AUTO = 0,
    TROPIC_MPI_KEEP_C = 1, /* SUMMA on C's own blocks */
    TROPIC_MPI_KEEP_A = 2, /* for a thin B: B goes to A, and partial results are reduced */
    TROPIC_MPI_KEEP_B = 3, /* the same for a thin A */
    TROPIC_MPI_LAYERS = 4  /* 2.5D: `depth` grids each run SUMMA on a share of k, then reduce */
} tropic_mpi_method;

/* Start from TROPIC_MPI_GEMM_OPTIONS_INIT. A cost model chooses whatever is left 0. */
typedef struct tropic_mpi_gemm_options {
    size_t size;

    /* Output, TROPIC_I32, with C's layout and memory: the global witness, as in tropic_gemm. */
    const tropic_mpi_matrix *witness;

    tropic_mpi_method method;
    /* The layers, and the grid of each: the three multiply to the number of ranks. */
    int depth, grid_rows, grid_cols;
    /* The most terms that a rank multiplies in one step. */
    int64_t panel_width;
    /* Bytes of panels and partial results that a rank may hold in each kind of memory. A larger
     * limit lets the model spend memory on layers. The default is an eighth of a rank's blocks,
     * or a quarter if the factors are on GPUs, and at least 64 MiB; it gives way to what the fields
     * above ask for. */
    int64_t memory_limit;

    /* The model's machine, for one rank: updates a second, bytes a second, seconds a message. A
     * product that should take seconds measures those that are 0, and the grid remembers them. */
    double update_rate, bandwidth, latency;
} tropic_mpi_gemm_options;

#define TROPIC_MPI_GEMM_OPTIONS_INIT                                                   \
    {                                                                                  \
        sizeof(tropic_mpi_gemm_options), NULL, TROPIC_MPI_AUTO, 0, 0, 0, 0, 0, 0, 0, 0 \
    }

/* Collective. C = op(A) op(B) in the semiring, equal to the result of one process. The layouts
 * need not line up. On a CUDA context each matrix may be in host or device memory, and blocks in
 * host memory may be larger than the GPU's. `options` may be NULL. */
tropic_status tropic_mpi_gemm(tropic_mpi_grid *grid, tropic_context *context,
                              tropic_semiring semiring, tropic_transpose trans_a,
                              tropic_transpose trans_b, const tropic_mpi_matrix *a,
                              const tropic_mpi_matrix *b, tropic_mode mode,
                              const tropic_mpi_matrix *c, const tropic_mpi_gemm_options *options);

/* A product's schedule and workspace, for running it many times. */
typedef struct tropic_mpi_plan tropic_mpi_plan;

/* Collective. Takes the arguments of tropic_mpi_gemm, but touches no element and keeps no pointer
 * to a matrix. The grid and the context must outlive the plan. */
tropic_status tropic_mpi_plan_create(tropic_mpi_grid *grid, tropic_context *context,
                                     tropic_semiring semiring, tropic_transpose trans_a,
                                     tropic_transpose trans_b, const tropic_mpi_matrix *a,
                                     const tropic_mpi_matrix *b, tropic_mode mode,
                                     const tropic_mpi_matrix *c,
                                     const tropic_mpi_gemm_options *options,
                                     tropic_mpi_plan **plan);

/* Collective. Runs the product on any matrices with the layouts, type and kinds of memory that
 * were planned for; `witness` is NULL if the plan has none. It makes no communicator and
 * allocates nothing, though a CUDA context may fill its pool of scratch memory in the first run. */
tropic_status tropic_mpi_plan_run(tropic_mpi_plan *plan, const tropic_mpi_matrix *a,
                                  const tropic_mpi_matrix *b, const tropic_mpi_matrix *c,
                                  const tropic_mpi_matrix *witness);

/* Not collective. Accepts NULL. */
void tropic_mpi_plan_destroy(tropic_mpi_plan *plan);

/* Start from TROPIC_MPI_REPORT_INIT; the library fills the fields that fit `size`. */
typedef struct tropic_mpi_report {
    size_t size;

    tropic_mpi_method method;
    int depth, grid_rows, grid_cols;
    int64_t panel_width;
    int64_t passes; /* C is done in this many pieces, to fit the GPU or the memory limit */
    int64_t workspace_bytes;
    double predicted_seconds;

    /* This rank's last run. Waiting is the time in which it had nothing to compute. */
    double compute_seconds, waiting_seconds, packing_seconds;
    int64_t bytes_sent;
    int64_t bytes_staged; /* copied between host and device on their way to or from other ranks */

    /* The machine that the model priced: given, measured or assumed. */
    double update_rate, bandwidth, latency;
} tropic_mpi_report;

#define TROPIC_MPI_REPORT_INIT                                                                  \
    {                                                                                           \
        sizeof(tropic_mpi_report), TROPIC_MPI_AUTO, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0 \
    }

/* Not collective. What a plan chose, and how its last run went on this rank. */
tropic_status tropic_mpi_plan_report(const tropic_mpi_plan *plan, tropic_mpi_report *report);

/* Needs no MPI. What the cost model expects of an m x k by k x n product in default layouts, on
 * `ranks` ranks that compute in `memory`. It picks the matrices' grid too, unless the options name
 * it. The times and bytes are the model's. */
tropic_status tropic_mpi_estimate(int ranks, tropic_memory memory, tropic_type type, int64_t m,
                                  int64_t n, int64_t k, const tropic_mpi_gemm_options *options,
                                  tropic_mpi_report *report);

#ifdef __cplusplus
}
#endif

#include <tropic/mpi_closure.h>
#include <tropic/mpi_job.h>
#include <tropic/mpi_sparse.h>

#endif
