/* A dense closure on ranks that share a GPU, and the kernel times that the simulation stands on. */
#include "closure/kernels.h"
#include "core/call.h"
#include "mpi/comm/grid.h"
#include "simulation/h100.h"
#include "trial.h"

#ifdef SUMMA_HAS_CUDA
#include <tropic/cuda.h>
#endif

#include <inttypes.h>
#include <stdlib.h>

static int world_rank(void)
{
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    return rank;
}

tropic_context *gpu_context(const char *name, int threads)
{
    tropic_context *context = NULL;
#ifdef SUMMA_HAS_CUDA
    tropic_cuda_options options = TROPIC_CUDA_OPTIONS_INIT;
    options.threads = threads;
    tropic_cuda_context_create(&options, &context);
#endif
    if (!context && world_rank() == 0) {
        bench_case("%s", name);
        bench_note("skipped", "no GPU, or a build without CUDA");
    }
    (void)threads;
    return context;
}

/* Vertices on a line, and an edge that costs the square of its length: so d(i, j) = |i - j|, by way
 * of all the vertices between. */
static void fill_with_line(const tropic_mpi_grid *grid, tropic_context *context,
                           const tropic_mpi_matrix *matrix, float *row)
{
    const int64_t n = matrix->layout.cols, block = matrix->layout.col_block;
    tropic_matrix squares = tropic_view(NULL, TROPIC_F32, TROPIC_DEVICE, 1, 2 * n);
    bench_check(
        tropic_allocate(context, TROPIC_DEVICE, sizeof(float[2]) * (size_t)n, &squares.data));
    for (int64_t i = 0; i < 2 * n; i++)
        row[i] = (float)((i - n) * (i - n));
    const tropic_matrix on_host = tropic_view(row, TROPIC_F32, TROPIC_HOST, 1, 2 * n);
    bench_check(tropic_copy(context, &on_host, &squares));
    for (int64_t i = 0; i < matrix->local.rows; i += block)
        for (int64_t j = 0; j < matrix->local.cols; j += block) {
            const int64_t gap = tropic_mpi_global_col(grid, &matrix->layout, j) -
                                tropic_mpi_global_row(grid, &matrix->layout, i);
            const tropic_matrix to = tropic_view_block(matrix->local, i, j, block, block);
            tropic_matrix from = to;
            from.data = (float *)squares.data + n + gap;
            from.row_stride = -1;
            bench_check(tropic_copy(context, &from, &to));
        }
    bench_check(tropic_context_synchronize(context));
    tropic_free(context, TROPIC_DEVICE, squares.data);
}

static double first_step_ends;

static int note_first_step(tropic_phase phase, int64_t done, int64_t total, void *user_data)
{
    (void)phase, (void)done, (void)total, (void)user_data;
    first_step_ends = fmin(first_step_ends, bench_seconds());
    return 0;
}

/* Leaves in *start_up the seconds until the first step is queued and the second's panels are in. */
static double time_closure(MPI_Comm comm, tropic_context *context, int64_t n, int64_t block,
                           bool takes_turns, double *start_up)
{
    const tropic_mpi_layout layout = {n, n, block, block, 0, 0};
    const tropic_closure_options dense = {
        .size = sizeof dense, .method = TROPIC_METHOD_DENSE, .progress = note_first_step};
    tropic_mpi_grid *grid = NULL;
    tropic_mpi_matrix matrix;
    float *row = calloc((size_t)n, sizeof(float[2]));
    bench_require(row, "out of memory");
    bench_check(tropic_mpi_grid_create(comm, 0, 0, TROPIC_ROW_MAJOR, &grid));
    bench_check(tropic_mpi_allocate(grid, context, &layout, TROPIC_F32, TROPIC_DEVICE, &matrix));
    if (!takes_turns)
        grid->least_turn_updates = INFINITY;
    double best = INFINITY;
    for (int try = 0; try < 2; try++) {
        fill_with_line(grid, context, &matrix, row);
        first_step_ends = INFINITY;
        MPI_Barrier(comm);
        const double start = bench_seconds();
        bench_check(tropic_mpi_closure(grid, context, TROPIC_MIN_PLUS, &matrix, &dense));
        best = fmin(best, bench_seconds() - start);
        *start_up = first_step_ends - start;
    }
    const int64_t last = matrix.local.rows - 1, from = tropic_mpi_global_row(grid, &layout, last);
    const tropic_matrix result = tropic_view_block(matrix.local, last, 0, 1, matrix.local.cols);
    const tropic_matrix on_host = tropic_view(row, TROPIC_F32, TROPIC_HOST, 1, result.cols);
    bench_check(tropic_copy(context, &result, &on_host));
    bench_check(tropic_context_synchronize(context));
    for (int64_t j = 0; j < result.cols; j++)
        bench_require(row[j] == (float)imaxabs(tropic_mpi_global_col(grid, &layout, j) - from),
                      "a distance is wrong");
    free(row);
    tropic_free(context, TROPIC_DEVICE, matrix.local.data);
    tropic_mpi_grid_destroy(grid);
    return best;
}

void gpu_closure(const char *name)
{
    enum { BLOCK = 1024 }; /* as the command lays a matrix out on GPUs */
    int ranks;
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    const int64_t n = bench.large ? 32768 : (int64_t)BLOCK * ranks * (bench.smoke ? 1 : 2);
    tropic_context *context = gpu_context(name, 1);
    if (!context)
        return;
    double start_up, start_up_alone;
    const double preempted = time_closure(MPI_COMM_WORLD, context, n, BLOCK, false, &start_up);
    const double shared = time_closure(MPI_COMM_WORLD, context, n, BLOCK, true, &start_up);
    const double start = watch_start();
    if (world_rank() == 0) {
        const double alone = time_closure(MPI_COMM_SELF, context, n, BLOCK, true, &start_up_alone);
        bench_case("%s, n = %" PRId64 ", %d ranks", name, n, ranks);
        bench_figure("time", shared, "s");
        bench_figure("of that, start-up", start_up, "s");
        bench_figure("without turns", preempted, "s");
        bench_figure("one rank", alone, "s");
        bench_figure("its start-up", start_up_alone, "s");
        if (bench.large && ranks == 4)
            bench_at_least("of its rate", 100 * alone / shared, "%", 85);
        else
            bench_figure("of its rate", 100 * alone / shared, "%");
    }
    watch_stop(start);
    tropic_context_destroy(context);
}

/* Closes a tile if `k` is 0. The operands lie in `room`, whose elements are positive. */
static void time_kernel(const char *name, tropic_context *context, float *room, int64_t m,
                        int64_t n, int64_t k)
{
    const tropic_product product = {
        .semiring = TROPIC_MIN_PLUS,
        .accumulate = true,
        .prune = TROPIC_PRUNE_OFF,
        .a = tropic_view(room + m * n, TROPIC_F32, TROPIC_DEVICE, m, k),
        .b = tropic_view(room + m * n + m * k, TROPIC_F32, TROPIC_DEVICE, k, n),
        .c = tropic_view(room, TROPIC_F32, TROPIC_DEVICE, m, n)};
    const double formula =
        k ? h100_product_seconds((double)m, (double)n, (double)k) : H100_TILE_SECONDS;
    const int repeats = 1 + (int)(0.02 / formula);
    const tropic_backend *backend = context->backend;
    tropic_call call;
    bench_check(tropic_call_begin(&call, name, context));
    double seconds = 0;
    for (int try = 0; try < 2; try++) {
        const double start = bench_seconds();
        for (int i = 0; i < repeats; i++)
            bench_check(k ? backend->multiply(context, 1, &product)
                          : backend->closure->close_tile(context, TROPIC_MIN_PLUS, &product.c, 0,
                                                         product.a.data));
        bench_check(backend->finish(context));
        seconds = (bench_seconds() - start) / repeats;
    }
    tropic_call_end(&call, TROPIC_OK);
    bench_case("%s %" PRId64 "x%" PRId64 "x%" PRId64, name, m, n, k);
    bench_figure("time", seconds * 1e3, "ms");
    bench_figure("simulated as", formula * 1e3, "ms");
}

void gpu_kernels(const char *name)
{
    enum { SIDE = 65536, TERMS = 4096 };
    static const int64_t shapes[][3] = {
        {128, 128, 0},        {128, 896, 128},    {768, 768, 128},    {2048, 2048, 512},
        {2048, 2048, 4096},   {1024, 7168, 1024}, {7168, 1024, 1024}, {1024, SIDE, 1024},
        {8192, 8192, 512},    {8192, 8192, 1024}, {8192, 8192, 4096}, {16384, 16384, 512},
        {16384, 16384, 2048}, {SIDE, SIDE, 1024}, {SIDE, SIDE, TERMS}};
    tropic_context *context = world_rank() == 0 && bench.large ? gpu_context(name, 1) : NULL;
    if (!context)
        return;
    tropic_matrix room = tropic_view(NULL, TROPIC_F32, TROPIC_DEVICE, SIDE + 2 * TERMS, SIDE);
    bench_check(tropic_allocate(context, TROPIC_DEVICE, sizeof(float[SIDE]) * (size_t)room.rows,
                                &room.data));
    static float pattern[2 * SIDE + 2 * TERMS];
    uint64_t state = 1;
    for (size_t i = 0; i < sizeof pattern / sizeof *pattern; i++)
        pattern[i] = (float)(1 + (bench_random(&state) >> 44));
    tropic_matrix seed = tropic_view(pattern, TROPIC_F32, TROPIC_HOST, 1, 2 * SIDE + 2 * TERMS);
    tropic_matrix shifted = seed;
    shifted.memory = TROPIC_DEVICE;
    bench_check(tropic_allocate(context, TROPIC_DEVICE, sizeof pattern, &shifted.data));
    bench_check(tropic_copy(context, &seed, &shifted));
    shifted = tropic_view(shifted.data, TROPIC_F32, TROPIC_DEVICE, room.rows, SIDE);
    shifted.row_stride = 1;
    bench_check(tropic_copy(context, &shifted, &room));
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++)
        time_kernel(name, context, room.data, shapes[i][0], shapes[i][1], shapes[i][2]);
    tropic_free(context, TROPIC_DEVICE, shifted.data);
    tropic_free(context, TROPIC_DEVICE, room.data);
    tropic_context_destroy(context);
}
