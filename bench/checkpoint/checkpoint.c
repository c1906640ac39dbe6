/* The command's checkpoints beside plain writes of the same bytes, in the current directory. */
#include "checkpoint/checkpoint.h"

#include "bench.h"
#include "numbers.h"
#include "world.h"

#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { REPEATS = 5, BLOCK = 256, CHUNKS = 16 };

typedef struct trial {
    char directory[32];
    checkpoint store;
    tropic_mpi_matrix matrix;
    int64_t bytes; /* this rank's */
} trial;

static void require_done(outcome result)
{
    bench_require(result == DONE, failure_message);
}

static double time_together(void)
{
    MPI_Barrier(MPI_COMM_WORLD);
    return bench_seconds();
}

static void fill(const tropic_matrix *local)
{
    uint64_t state = (uint64_t)world.rank;
    for (int64_t i = 0; i < local->rows * local->cols; i++)
        ((uint32_t *)local->data)[i] = (uint32_t)bench_random(&state);
}

/* Each rank writes its bytes to a new file and flushes it. */
static double plain_write(const trial *run, double *unflushed)
{
    char path[64];
    snprintf(path, sizeof path, "%s/plain.%d", run->directory, world.rank);
    const double start = time_together();
    const int plain = open(path, O_WRONLY | O_CREAT | O_EXCL, 0600);
    for (int64_t done = 0, put; done < run->bytes; done += put) {
        put =
            write(plain, (const char *)run->matrix.local.data + done, (size_t)(run->bytes - done));
        bench_require(put > 0, "a plain write");
    }
    *unflushed = fmin(*unflushed, max_over_ranks(bench_seconds() - start));
    bench_require(fsync(plain) == 0 && close(plain) == 0, "a plain flush");
    const double seconds = time_together() - start;
    unlink(path);
    return seconds;
}

/* All but the first also replace and delete an earlier checkpoint. */
static double save_pivots(trial *run)
{
    const double start = time_together();
    require_done(checkpoint_save(&run->store, &run->matrix, run->store.state.core.pivots_done + 1));
    return time_together() - start;
}

static void check_pivots(trial *run)
{
    const uint64_t before = digest_rows(&run->matrix.local, 0);
    memset(run->matrix.local.data, 0, (size_t)run->bytes);
    require_done(checkpoint_load_core(&run->store, &run->matrix));
    bench_require(digest_rows(&run->matrix.local, 0) == before, "the matrix reads back");
}

/* The ranks take turns at chunks of rows, as the command's do. */
static double save_rows(trial *run)
{
    manifest *state = &run->store.state;
    const int64_t n = state->job.vertices, row_bytes = n * (int64_t)sizeof(int32_t);
    const int64_t chunk = state->job.rows / world.ranks / CHUNKS;
    state->rows_done = 0;
    state->row_digests[DISTANCES] = 0;
    require_done(checkpoint_open_rows(&run->store));
    const double start = time_together();
    for (int64_t turn = 0; turn < CHUNKS; turn++) {
        const char *data = (const char *)run->matrix.local.data + turn * chunk * row_bytes;
        const tropic_matrix rows = tropic_view(data, TROPIC_I32, TROPIC_HOST, chunk, n);
        require_done(agree(rows_write(&run->store.rows[DISTANCES], &rows,
                                      (turn * world.ranks + world.rank) * chunk,
                                      &state->row_digests[DISTANCES])));
    }
    sum_over_ranks(state->row_digests, 1);
    state->rows_done = state->job.rows;
    require_done(checkpoint_save(&run->store, NULL, 0));
    const double seconds = time_together() - start;
    file_close(&run->store.rows[DISTANCES]);
    return seconds;
}

static void check_rows(trial *run)
{
    require_done(checkpoint_verify_rows(&run->store));
}

static void compare(trial *run, const char *name, double (*save)(trial *), void (*verify)(trial *))
{
    if (!bench_wanted(name))
        return;
    double ours = INFINITY, plain = INFINITY, unflushed = INFINITY;
    if (save == save_pivots)
        save(run);
    for (int i = 0; i < REPEATS; i++) {
        plain = fmin(plain, plain_write(run, &unflushed));
        ours = fmin(ours, save(run));
    }
    verify(run);
    uint64_t bytes = (uint64_t)run->bytes;
    sum_over_ranks(&bytes, 1);
    if (world.rank != 0)
        return;
    bench_case("%s, %.0f MiB, %d rank(s)", name, (double)bytes / MEBIBYTE, world.ranks);
    bench_figure("checkpoint", ours, "s");
    bench_figure("write and fsync", plain, "s");
    bench_figure("write alone", unflushed, "s");
    bench_at_most("checkpoint / write and fsync", ours / plain, "", 1.5);
}

void bench_checkpoint(void)
{
    const int64_t n = bench.smoke ? 1024 : bench.large ? 16384 : 8192;
    trial run = {.directory = "tropic-bench-XXXXXX"};
    world_start();
    require_done(world_arrange(0, 0));
    bench_require(world.rank != 0 || mkdtemp(run.directory), "a new directory here");
    broadcast(run.directory, sizeof run.directory);
    require_done(checkpoint_open(&run.store, run.directory));
    require_done(allocate_square(n, BLOCK, TROPIC_I32, TROPIC_HOST, &run.matrix));
    fill(&run.matrix.local);
    const int64_t elements = run.matrix.local.rows * run.matrix.local.cols;
    const int64_t my_rows = (int64_t)-max_over_ranks((double)-elements) / n / CHUNKS * CHUNKS;
    run.store.state.job = (identity){.vertices = n,
                                     .rows = my_rows * world.ranks,
                                     .type = TROPIC_I32,
                                     .matrices = 1 << DISTANCES};
    run.bytes = elements * (int64_t)sizeof(int32_t);
    compare(&run, "pivots", save_pivots, check_pivots);
    run.bytes = my_rows * n * (int64_t)sizeof(int32_t);
    compare(&run, "rows", save_rows, check_rows);
    release(&run.matrix.local);
    checkpoint_discard(&run.store);
    checkpoint_close(&run.store);
    if (world.rank == 0)
        rmdir(run.directory);
    world_end();
}
