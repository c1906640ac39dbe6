/* Tropic: matrix products and closures over tropical semirings.
 *
 * These rules hold for every call unless its comment says otherwise.
 *
 * Ownership  Views, options and arrays are borrowed: the library keeps no pointer to them once
 *            the work is done.
 * Threads    A context serves one call at a time. Calls on different contexts, or on NULL, may
 *            run at once, also inside the caller's parallel region.
 * MPI        Nothing in this header is collective.
 * Errors     A call returns a status, and tropic_last_error() says why. Any call may return
 *            TROPIC_INVALID_ARGUMENT or TROPIC_UNSUPPORTED, and then has touched no output. Any
 *            may return TROPIC_OUT_OF_MEMORY and, on a CUDA context, the statuses from
 *            TROPIC_NO_DRIVER to TROPIC_CUDA_ERROR.
 * Waiting    A product, backward pass or companion whose operands are all in device memory only
 *            queues work on the context's stream. Every other call returns when it is done.
 */
#ifndef TROPIC_TROPIC_H
#define TROPIC_TROPIC_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define TROPIC_VERSION_MAJOR 1
#define TROPIC_VERSION_MINOR 1
#define TROPIC_VERSION_PATCH 0

/* ---- Statuses and queries ---- */

typedef enum tropic_status {
    TROPIC_OK = 0,
    TROPIC_INVALID_ARGUMENT = 1,
    TROPIC_UNSUPPORTED = 2, /* no such pair of semiring and type, or of type and option */
    TROPIC_OUT_OF_MEMORY = 3,
    TROPIC_IMPROVING_CYCLE = 4, /* a cycle improves for ever, so there is no closure */
    TROPIC_OVERFLOW = 5,        /* a best distance does not fit the integer type */
    TROPIC_STOPPED = 6,         /* a callback asked to stop */
    TROPIC_BAD_FILE = 7,        /* a file is missing, malformed, ambiguous or cut off */
    TROPIC_IO_ERROR = 8,        /* the system failed a read or a write */
    TROPIC_NO_DRIVER = 9,
    TROPIC_DRIVER_TOO_OLD = 10,
    TROPIC_NO_DEVICE = 11,
    TROPIC_NO_KERNEL = 12, /* this build holds no code for the GPU */
    TROPIC_CUDA_ERROR = 13,
    TROPIC_MPI_ERROR = 14,
    TROPIC_DEADLOCK = 15 /* a cycle holds no token */
} tropic_status;

/* Why this thread's last failed call failed: the call, the argument and its value. Empty before
 * any failure. The text belongs to the library and lasts until the thread's next failure. */
const char *tropic_last_error(void);

/* A few words for a status, such as "out of memory". Static text, as from the next two calls. */
const char *tropic_status_name(tropic_status status);

/* The version of the linked library, as "major.minor.patch". */
const char *tropic_version(void);

/* The CPU kernels in use: "portable", "sse4.1", "avx2", "avx512" or "neon". TROPIC_ISA in the
 * environment, read once, caps the choice. */
const char *tropic_isa(void);

/* ---- Semirings and element types ---- */

/* Named for their sum, then their product. NaN counts as the zero, and the zero absorbs. */
typedef enum tropic_semiring {
    TROPIC_MIN_PLUS = 0,  /* zero +inf, one 0: shortest paths */
    TROPIC_MAX_PLUS = 1,  /* zero -inf, one 0: critical paths, Viterbi */
    TROPIC_MAX_TIMES = 2, /* zero 0, one 1: most reliable paths */
    TROPIC_MIN_TIMES = 3, /* zero +inf, one 1 */
    TROPIC_MAX_MIN = 4,   /* zero -inf, one +inf: widest paths */
    TROPIC_MIN_MAX = 5,   /* zero +inf, one -inf: minimax paths */
    TROPIC_OR_AND = 6     /* zero 0, one all true: reachability */
} tropic_semiring;

/* The integer types stand in for an infinity with their end, and saturate instead of wrapping.
 * The last three are for TROPIC_OR_AND, which takes no other. */
typedef enum tropic_type {
    TROPIC_F32 = 0,
    TROPIC_F64 = 1,
    TROPIC_I16 = 2,
    TROPIC_I32 = 3,
    TROPIC_I64 = 4,
    TROPIC_BOOL = 5, /* a byte: non-zero is true, and results are 0 or 1 */
    TROPIC_U32 = 6,  /* bitwise: 32 independent problems */
    TROPIC_U64 = 7
} tropic_type;

/* Static names such as "min-plus" and "f32", or NULL for an unknown value. */
const char *tropic_semiring_name(tropic_semiring semiring);
const char *tropic_type_name(tropic_type type);

/* The inverse of the two calls above. The error for an unknown name lists the known ones. */
tropic_status tropic_semiring_from_name(const char *name, tropic_semiring *semiring);
tropic_status tropic_type_from_name(const char *name, tropic_type *type);

/* Bytes in one element, or 0 for an unknown type. */
size_t tropic_type_size(tropic_type type);

/* Stores the semiring's zero, or its one, as one element of `type` in host memory. */
tropic_status tropic_semiring_zero(tropic_semiring semiring, tropic_type type, void *element);
tropic_status tropic_semiring_one(tropic_semiring semiring, tropic_type type, void *element);

/* ---- Matrix views ---- */

typedef enum tropic_memory { TROPIC_HOST = 0, TROPIC_DEVICE = 1 } tropic_memory;

/* A view of the caller's memory. Element (i, j) of matrix p in the batch is
 * data[p * batch_stride + i * row_stride + j * col_stride]. An input's strides may be 0 or
 * negative. An output's elements must be distinct, and it may not overlap another operand. */
typedef struct tropic_matrix {
    void *data;
    tropic_type type;
    tropic_memory memory;
    int64_t rows, cols, batch;                    /* batch is 1 for a single matrix */
    int64_t row_stride, col_stride, batch_stride; /* in elements */
} tropic_matrix;

/* These build views and cannot fail; the call that receives a view checks it. */

#if defined(__GNUC__) && __GNUC__ >= 11 && !defined(__clang__) && !defined(__CUDACC__)
#define TROPIC_DATA_IS_UNREAD __attribute__((access(none, 1)))
#else
#define TROPIC_DATA_IS_UNREAD
#endif

/* One contiguous row-major matrix. It reads no element, so an output may be uninitialised. */
tropic_matrix tropic_view(const void *data, tropic_type type, tropic_memory memory, int64_t rows,
                          int64_t cols) TROPIC_DATA_IS_UNREAD;
#undef TROPIC_DATA_IS_UNREAD

/* The same elements with rows and columns exchanged. */
tropic_matrix tropic_view_transposed(tropic_matrix view);

/* The rows x cols block whose first element is (row, col). A block that does not lie inside
 * `view` has -1 rows, which every call refuses. */
tropic_matrix tropic_view_block(tropic_matrix view, int64_t row, int64_t col, int64_t rows,
                                int64_t cols);

/* `batch` matrices shaped like `view`, each `batch_stride` elements after the last. */
tropic_matrix tropic_view_batched(tropic_matrix view, int64_t batch, int64_t batch_stride);

/* ---- Contexts ---- */

/* Says where work runs, and owns a reusable workspace. NULL means the CPU with OpenMP's
 * defaults. <tropic/cuda.h> makes the CUDA kind. */
typedef struct tropic_context tropic_context;

/* Makes a CPU context that uses at most `threads` threads; 0 means OpenMP's default at each
 * call. The caller destroys it. */
tropic_status tropic_context_create(int threads, tropic_context **context);

/* Frees a context of either kind. Work that it has queued still completes. Accepts NULL. */
void tropic_context_destroy(tropic_context *context);

/* The context's own kind of memory: TROPIC_DEVICE for a CUDA context. */
tropic_memory tropic_context_memory(const tropic_context *context);

/* The most CPU threads that a call on this context would use now. */
int tropic_context_threads(const tropic_context *context);

/* Waits for all queued work, and reports a failure in it. */
tropic_status tropic_context_synchronize(tropic_context *context);

/* Allocates uninitialised memory, aligned for the kernels; large host blocks ask for huge
 * pages. Device memory needs a CUDA context. Any other memory works in every call as well. */
tropic_status tropic_allocate(tropic_context *context, tropic_memory memory, size_t bytes,
                              void **data);

/* Frees what tropic_allocate gave for this context and kind of memory. Accepts NULL. */
void tropic_free(tropic_context *context, tropic_memory memory, void *data);

/* ---- Products ---- */

typedef enum tropic_mode {
    TROPIC_OVERWRITE = 0, /* never reads the output */
    TROPIC_ACCUMULATE = 1 /* sums the result into the output */
} tropic_mode;

/* Pruning leaves out terms that a bound proves to lose. It changes the time, never the result. */
typedef enum tropic_prune {
    /* Where a sample of the operands says that it pays, unless TROPIC_PRUNE in the environment,
     * read once, is "off" or "force". */
    TROPIC_PRUNE_AUTO = 0,
    TROPIC_PRUNE_OFF = 1,
    TROPIC_PRUNE_FORCE = 2 /* wherever it is exact, however slow */
} tropic_prune;

/* Start from TROPIC_GEMM_OPTIONS_INIT. In every options struct a zero field means the default,
 * and later versions only append fields. */
typedef struct tropic_gemm_options {
    size_t size;

    /* Output, TROPIC_I32, shaped like C: the smallest k whose term attains the result, or -1
     * when no term beats the zero (when accumulating: the old C). Not for u32 or u64. */
    const tropic_matrix *witness;
    /* Added to each k, for a product split along k. witness_offset + k must fit int32. */
    int64_t witness_offset;
    /* Non-zero, when accumulating: the old witness stays where the old C wins, and a tie takes
     * the smaller of the two. So the pieces of a split product may come in any order. */
    int merge_witness;

    /* Counting, for min-plus and max-plus. TROPIC_F64, shaped like A, B and C. c_counts is the
     * output and turns counting on; an absent input counts 1 for each element. Counts multiply
     * along a term, ties add them (the old C's too), and the zero counts 0. */
    const tropic_matrix *a_counts, *b_counts, *c_counts;

    tropic_prune prune;
} tropic_gemm_options;

#define TROPIC_GEMM_OPTIONS_INIT                                                     \
    {                                                                                \
        sizeof(tropic_gemm_options), NULL, 0, 0, NULL, NULL, NULL, TROPIC_PRUNE_AUTO \
    }

/* C[i,j] = sum over k of A[i,k] * B[k,j] in the semiring, for each matrix of the batch. All
 * three have one type. An input with a batch of 1 serves every matrix of C. On a CUDA context
 * each operand may be in host or device memory. `options` may be NULL. */
tropic_status tropic_gemm(tropic_context *context, tropic_semiring semiring, const tropic_matrix *a,
                          const tropic_matrix *b, tropic_mode mode, const tropic_matrix *c,
                          const tropic_gemm_options *options);

/* `count` independent products of any shapes. a, b, c and each view in `options` are arrays of
 * `count` views. All are checked before any is computed. */
tropic_status tropic_gemm_list(tropic_context *context, tropic_semiring semiring, int64_t count,
                               const tropic_matrix *a, const tropic_matrix *b, tropic_mode mode,
                               const tropic_matrix *c, const tropic_gemm_options *options);

/* The gradients of A and B (f32 or f64) from a product's witness and the gradient of C. A tie
 * inside max-min or min-max goes to A, and a witness outside 0..k-1 gives nothing. Accumulating
 * is ordinary addition. Either of grad_a and grad_b may be NULL; each has grad_c's batch. All
 * operands are in one kind of memory. Sums repeat bit for bit on one back end. */
tropic_status tropic_gemm_backward(tropic_context *context, tropic_semiring semiring,
                                   const tropic_matrix *a, const tropic_matrix *b,
                                   const tropic_matrix *witness, const tropic_matrix *grad_c,
                                   tropic_mode mode, const tropic_matrix *grad_a,
                                   const tropic_matrix *grad_b);

/* `count` independent backward passes; each view argument is an array of `count` views. */
tropic_status tropic_gemm_backward_list(tropic_context *context, tropic_semiring semiring,
                                        int64_t count, const tropic_matrix *a,
                                        const tropic_matrix *b, const tropic_matrix *witness,
                                        const tropic_matrix *grad_c, tropic_mode mode,
                                        const tropic_matrix *grad_a, const tropic_matrix *grad_b);

/* ---- Sparse x dense products ---- */

/* A view of the caller's compressed sparse rows (CSR). Row i holds the entries e from offsets[i] up
 * to offsets[i + 1], each with values[e] in column indices[e]. An absent entry is the semiring's
 * zero. Indices may come in any order, and each repeat is a term of its own. */
typedef struct tropic_sparse_matrix {
    const void *offsets; /* rows + 1 of index_type, never decreasing, from 0 to `count` at most */
    const void *indices; /* `count` of index_type */
    const void *values;  /* `count` of `type` */
    tropic_type type;
    tropic_type index_type; /* TROPIC_I32 or TROPIC_I64 */
    tropic_memory memory;
    int by_columns; /* non-zero for CSC: cols + 1 offsets, and the indices name rows */
    int64_t rows, cols, count;
} tropic_sparse_matrix;

typedef enum tropic_side { TROPIC_LEFT = 141, TROPIC_RIGHT = 142 } tropic_side;

/* tropic_gemm with the sparse factor on the given side: C = sparse dense, or C = dense sparse. It
 * serves every matrix of the batch. All operands are in one kind of memory, and there are no
 * counts. An offset or index out of range is refused in host memory. In device memory it is
 * skipped, and the next tropic_context_synchronize returns TROPIC_INVALID_ARGUMENT. */
tropic_status tropic_spmm(tropic_context *context, tropic_semiring semiring, tropic_side side,
                          const tropic_sparse_matrix *sparse, const tropic_matrix *dense,
                          tropic_mode mode, const tropic_matrix *c,
                          const tropic_gemm_options *options);

/* ---- BLAS-shaped shorthands ---- */

typedef enum tropic_layout { TROPIC_ROW_MAJOR = 101, TROPIC_COL_MAJOR = 102 } tropic_layout;
typedef enum tropic_transpose { TROPIC_NO_TRANS = 111, TROPIC_TRANS = 112 } tropic_transpose;

/* tropic_gemm on an m x k op(A), a k x n op(B) and an m x n C, all in the context's own kind of
 * memory. Leading dimensions mean what they do in CBLAS. */
tropic_status tropic_sgemm(tropic_context *context, tropic_semiring semiring, tropic_layout layout,
                           tropic_transpose trans_a, tropic_transpose trans_b, int64_t m, int64_t n,
                           int64_t k, const float *a, int64_t lda, const float *b, int64_t ldb,
                           tropic_mode mode, float *c, int64_t ldc);
tropic_status tropic_dgemm(tropic_context *context, tropic_semiring semiring, tropic_layout layout,
                           tropic_transpose trans_a, tropic_transpose trans_b, int64_t m, int64_t n,
                           int64_t k, const double *a, int64_t lda, const double *b, int64_t ldb,
                           tropic_mode mode, double *c, int64_t ldc);
tropic_status tropic_igemm(tropic_context *context, tropic_semiring semiring, tropic_layout layout,
                           tropic_transpose trans_a, tropic_transpose trans_b, int64_t m, int64_t n,
                           int64_t k, const int32_t *a, int64_t lda, const int32_t *b, int64_t ldb,
                           tropic_mode mode, int32_t *c, int64_t ldc);

/* ---- Companions ---- */

/* Sets every element to the semiring's zero. */
tropic_status tropic_fill_zero(tropic_context *context, tropic_semiring semiring,
                               const tropic_matrix *c);

/* Sets the diagonal to the semiring's one and the rest to its zero. C need not be square. */
tropic_status tropic_fill_identity(tropic_context *context, tropic_semiring semiring,
                                   const tropic_matrix *c);

/* C = C + A in the semiring, element by element, all in one kind of memory. Give both
 * witnesses or neither: c_witness takes the winner's, and the smaller on a tie. */
tropic_status tropic_add(tropic_context *context, tropic_semiring semiring, const tropic_matrix *a,
                         const tropic_matrix *a_witness, const tropic_matrix *c,
                         const tropic_matrix *c_witness);

/* C = A to the power `exponent` >= 0, by left-to-right binary powering, in one kind of memory.
 * Above the second power it allocates one more matrix like C. */
tropic_status tropic_power(tropic_context *context, tropic_semiring semiring,
                           const tropic_matrix *a, int64_t exponent, const tropic_matrix *c);

/* Copies the bits of each element between views of one type and shape, in any memories. */
tropic_status tropic_copy(tropic_context *context, const tropic_matrix *from,
                          const tropic_matrix *to);

/* ---- Closure ----
 *
 * The closure of A is I + A + A^2 + ...: in min-plus, all shortest distances. These calls return
 * when done and refuse a capturing stream. Besides the usual statuses they return
 *
 *   TROPIC_IMPROVING_CYCLE  for a cycle that improves for ever, such as a negative one;
 *   TROPIC_OVERFLOW         when a best integer distance is not strictly between the type's ends;
 *   TROPIC_STOPPED          when the callback asked to stop.
 *
 * After the first two the outputs are unspecified. The -times semirings refuse negative weights.
 * Only tropic_closure takes batches. On a CUDA context a view may be in host or device memory. */

/* A directed graph in host memory: edge e runs from[e] -> to[e], counted from 0. Of parallel
 * edges the best counts. A weight that is NaN or the semiring's zero means no edge. */
typedef struct tropic_edges {
    int64_t vertices; /* at most INT32_MAX */
    int64_t count;
    const int32_t *from, *to;
    const void *weights; /* `count` elements of `type`; NULL gives each edge 1, or all true */
    tropic_type type;
} tropic_edges;

typedef enum tropic_phase {
    TROPIC_PHASE_PIVOTS = 0,  /* Floyd-Warshall on a dense matrix, or on a sparse graph's core */
    TROPIC_PHASE_SOURCES = 1, /* rows of the result */
    TROPIC_PHASE_SETUP = 2    /* before those: a solver's table or reweight; tropic_mpi_apsp */
} tropic_phase;

/* Runs on the calling thread after each block of pivots or sources. `done` of the phase's `total`
 * are finished. It must not touch the operands, which may be in use. Non-zero asks to stop. */
typedef int (*tropic_progress_callback)(tropic_phase phase, int64_t done, int64_t total,
                                        void *user_data);

typedef enum tropic_method {
    TROPIC_METHOD_AUTO = 0,        /* the quickest for the graph and the table, by a cost model */
    TROPIC_METHOD_DENSE = 1,       /* blocked Floyd-Warshall alone */
    TROPIC_METHOD_ELIMINATION = 2, /* the same, after the vertices of low degree are eliminated */
    TROPIC_METHOD_TREE = 3,        /* eliminate all, and sweep the elimination tree */
    TROPIC_METHOD_DIJKSTRA = 4     /* search; breadth first if all weights are equal */
} tropic_method;

/* "auto", "dense", "elimination", "tree" or "dijkstra"; NULL for an unknown value. */
const char *tropic_method_name(tropic_method method);

/* Start from TROPIC_CLOSURE_OPTIONS_INIT. One struct serves all closure calls; each call's comment
 * names the fields that it reads beyond the first group. */
typedef struct tropic_closure_options {
    size_t size;

    int64_t block; /* pivots in a block, at most */
    tropic_progress_callback progress;
    void *user_data;
    /* To restart after TROPIC_STOPPED, on the outputs as they were left: the last `done` that the
     * callback saw in TROPIC_PHASE_PIVOTS. The context, block and layout may differ. */
    int64_t first_pivot;
    int64_t *cycle_vertex; /* output: a vertex on the improving cycle, or -1 */

    tropic_method method;
    /* Vertices to eliminate, in this order, in place of `method`: see tropic_solver_info. */
    const int32_t *order;
    int64_t order_count;

    /* The source of each row of the result, in host memory; NULL means 0, 1, 2 and so on. */
    const int32_t *sources;
    int64_t first_source; /* as first_pivot, for TROPIC_PHASE_SOURCES */

    /* Output, TROPIC_I32, shaped like the distances: the vertex before j on a best path from the
     * row's source; -1 for none and at the source. Every walk back ends at the source in fewer
     * than n steps along real edges. Not for u32 or u64. */
    const tropic_matrix *predecessors;
    /* For predecessors in place: a second copy of the input, which is only read. */
    const tropic_matrix *weights;

    /* The rest is for tables: see tropic_solver_table. Arrays are in host memory. */

    /* The vertex of each column, repeats allowed; NULL means all. Not with predecessors. */
    const int32_t *targets;
    /* Zones: paths may start or end at these vertices, but not cross them. */
    const int32_t *no_through;
    int64_t no_through_count;
    /* A distance worse than this, rounded to a float type, is no path. Not for or-and. */
    const double *cutoff;
    /* Non-zero: the result is one row, the best over this many sources. `origins` is an output,
     * TROPIC_I32, shaped like it: the place of a nearest one among the sources, or -1. */
    int64_t nearest_of;
    const tropic_matrix *origins;
    /* Output, TROPIC_F64, three columns for each row: how many targets it reaches, and the sum and
     * the worst of their finite distances. The worst of none is NaN. */
    const tropic_matrix *per_source;
    /* Skims. `sums` is an output, TROPIC_F64, a batch of matrices shaped like the distances. Matrix
     * k sums along[k * edges->count + e] over the edges e of a best path, the same for every k, and
     * is NaN where there is none. Not for u32 or u64. */
    const double *along;
    const tropic_matrix *sums;
    tropic_method *method_used; /* output */
} tropic_closure_options;

#define TROPIC_CLOSURE_OPTIONS_INIT                                                                \
    {                                                                                              \
        sizeof(tropic_closure_options), 0, NULL, NULL, 0, NULL, TROPIC_METHOD_AUTO, NULL, 0, NULL, \
            0, NULL, NULL, NULL, NULL, 0, NULL, 0, NULL, NULL, NULL, NULL, NULL                    \
    }

/* Replaces a square matrix of weights, in which entry (i, j) is the edge i -> j, by its closure.
 * It reads method, predecessors and weights. A matrix in host memory that is mostly the zero goes
 * the way of tropic_sparse_closure, unless there is a callback. `options` may be NULL.
 *
 * With a batch other than 1, each matrix is closed, and predecessors need no weights. The callback
 * then counts matrices, in TROPIC_PHASE_SOURCES, and first_source restarts. A failure's message
 * names the first matrix that has one. */
tropic_status tropic_closure(tropic_context *context, tropic_semiring semiring,
                             const tropic_matrix *matrix, const tropic_closure_options *options);

/* One table from a solver that is then dropped: see tropic_solver_table. It reads every option but
 * weights. A restart may repeat the pivots. `options` may be NULL. */
tropic_status tropic_sparse_closure(tropic_context *context, tropic_semiring semiring,
                                    const tropic_edges *edges, const tropic_matrix *distances,
                                    const tropic_closure_options *options);

/* Follows the first row of `predecessors`, which is the row of `source` and is in host memory,
 * back from `target`. Stores the path from source to target in `vertices`, and its count of
 * vertices in `length`: 0 if there is none. A path longer than `capacity` is refused, with
 * `length` set; the graph's vertex count always suffices. So is a row that loops. */
tropic_status tropic_path(const tropic_matrix *predecessors, int64_t source, int64_t target,
                          int32_t *vertices, int64_t capacity, int64_t *length);

/* ---- Solvers ---- */

/* A graph, and whatever its calls have prepared so far. It serves one call at a time, as its
 * context does. */
typedef struct tropic_solver tropic_solver;

/* It reads method, order, no_through and cycle_vertex. Most of the work waits for the first call
 * that needs it. The context and the edges' arrays must outlive the solver, and not change. */
tropic_status tropic_solver_create(tropic_context *context, tropic_semiring semiring,
                                   const tropic_edges *edges, const tropic_closure_options *options,
                                   tropic_solver **solver);

/* Accepts NULL. */
void tropic_solver_destroy(tropic_solver *solver);

/* A block of the closure: `distances` has the edges' type, a row for each source and a column for
 * each target. With another output, its data may be NULL, and then it only gives the shape. It
 * reads the options that tropic_solver_create does not, and a method other than TROPIC_METHOD_AUTO.
 * A method that cannot serve the graph gives TROPIC_UNSUPPORTED, and says why. */
tropic_status tropic_solver_table(tropic_solver *solver, const tropic_matrix *distances,
                                  const tropic_closure_options *options);

/* Gives the same edges new weights of the same type, which take the old array's place and may be
 * that array. The tree method keeps its ordering. It reads cycle_vertex. After a failure other than
 * a refused weight, the solver has the new weights, and later calls fail likewise. */
tropic_status tropic_solver_reweight(tropic_solver *solver, const void *weights,
                                     const tropic_closure_options *options);

/* A best path, stored as tropic_path does. Unless it is NULL, `distance` gets one element of the
 * edges' type, in host memory. Not for u32 or u64. */
tropic_status tropic_solver_path(tropic_solver *solver, int64_t source, int64_t target,
                                 void *distance, int32_t *vertices, int64_t capacity,
                                 int64_t *length);

/* ---- Closure in steps ----
 *
 * The dense and elimination methods taken apart, for a caller that holds the core, to save it or to
 * share it among ranks: describe a solver, close its core once, then ask for whole rows. These
 * calls refuse the options for tables, and a solver that has zones. */

/* Start from TROPIC_SOLVER_INFO_INIT. The solver keeps the arrays until a table or new weights. */
typedef struct tropic_solver_info {
    size_t size;
    /* The eliminated vertices, in order. They depend on the graph, the method and the library's
     * version alone. With a saved core, save these too and pass them back as options->order. */
    const int32_t *order;
    int64_t order_count;
    const int32_t *core; /* the other vertices, ascending: the rows and columns of the core */
    int64_t core_count;
    int64_t row_updates; /* about how many updates one row takes */
    int64_t row_block;   /* rows are quickest in multiples of this many */
    /* About what the solver takes beyond the core and the result: its tables, on the host and again
     * on a GPU, and room in the context's memory for each of up to row_block rows in the making.
     * Predecessors that need repair take a copy of those rows on the host. */
    int64_t table_bytes, row_workspace_bytes;
} tropic_solver_info;

#define TROPIC_SOLVER_INFO_INIT                                  \
    {                                                            \
        sizeof(tropic_solver_info), NULL, 0, NULL, 0, 0, 0, 0, 0 \
    }

tropic_status tropic_solver_describe(const tropic_solver *solver, tropic_solver_info *info);

/* Fills the caller's core_count x core_count matrix with the core's edges, unless first_pivot is
 * set, and closes it. cycle_vertex is a vertex of the whole graph. */
tropic_status tropic_solver_close_core(tropic_solver *solver, const tropic_matrix *core,
                                       const tropic_closure_options *options);

/* Computes rows from the closed core. It reads sources, first_source and predecessors. */
tropic_status tropic_solver_rows(tropic_solver *solver, const tropic_matrix *core,
                                 const tropic_matrix *distances,
                                 const tropic_closure_options *options);

/* ---- Cycle means ---- */

/* Start from TROPIC_CYCLE_OPTIONS_INIT, which NULL also means. All arrays are in host memory. */
typedef struct tropic_cycle_options {
    size_t size;

    /* A count of 0 or more for each edge. NULL gives each edge 1. */
    const int32_t *tokens;

    /* Outputs, each NULL or with room for all vertices. A critical cycle: each vertex once, along
     * the edges. A vector v with A v = value v, where with tokens each weight is less by
     * value * (tokens - 1); it is the zero where no path leads to that cycle. And each vertex's
     * own cycle time: the best mean among the cycles that it reaches, or the zero. */
    int32_t *cycle;
    double *eigenvector, *cycle_times;

    /* Runs between the iterations on a large graph, and may ask for TROPIC_STOPPED. */
    int (*stop)(void *user_data);
    void *user_data;
} tropic_cycle_options;

#define TROPIC_CYCLE_OPTIONS_INIT                                        \
    {                                                                    \
        sizeof(tropic_cycle_options), NULL, NULL, NULL, NULL, NULL, NULL \
    }

/* Start from TROPIC_CYCLE_REPORT_INIT; the library fills the fields that fit `size`. */
typedef struct tropic_cycle_report {
    size_t size;
    double value;                   /* an infinity if there is no cycle */
    int64_t numerator, denominator; /* of integer weights, in lowest terms; otherwise 0 and 0 */
    int64_t length;                 /* of the critical cycle; 0 if there is no cycle */
    int64_t iterations;
    int64_t deadlock_vertex; /* after TROPIC_DEADLOCK, a vertex on that cycle; otherwise -1 */
} tropic_cycle_report;

#define TROPIC_CYCLE_REPORT_INIT                       \
    {                                                  \
        sizeof(tropic_cycle_report), 0, 0, 0, 0, 0, -1 \
    }

/* The greatest (max-plus) or least (min-plus) ratio of a cycle's weight to its tokens, which
 * without tokens is the matrix's eigenvalue. It runs on the calling thread. Entry (i, j) is the
 * edge i -> j, and a weight that is NaN or the zero is no edge; the other infinity is refused.
 * Gives TROPIC_OVERFLOW if integers are too large for an exact fraction. */
tropic_status tropic_cycle_mean(tropic_context *context, tropic_semiring semiring,
                                const tropic_edges *edges, const tropic_cycle_options *options,
                                tropic_cycle_report *report);

/* The same for one square matrix. The tokens of entry (i, j) are tokens[i * a->cols + j]. */
tropic_status tropic_dense_cycle_mean(tropic_context *context, tropic_semiring semiring,
                                      const tropic_matrix *a, const tropic_cycle_options *options,
                                      tropic_cycle_report *report);

/* ---- Residuation ---- */

/* The greatest X with A X <= B in max-plus, or the least with A X >= B in min-plus: the latest
 * starts that meet deadlines. An entry that nothing bounds is the infinity that is not the zero.
 * Floats round to the side on which the bound holds. Every view has a batch of 1. It computes on
 * the host, and returns when it is done. */
tropic_status tropic_residuate(tropic_context *context, tropic_semiring semiring,
                               const tropic_matrix *a, const tropic_matrix *b,
                               const tropic_matrix *x);

/* The same for a sparse A in host memory. */
tropic_status tropic_sparse_residuate(tropic_context *context, tropic_semiring semiring,
                                      const tropic_sparse_matrix *a, const tropic_matrix *b,
                                      const tropic_matrix *x);

#ifdef __cplusplus
}
#endif

#endif
