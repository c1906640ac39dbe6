#include "plan.h"

#include "host_memory.h"
#include "numbers.h"
#include "progress.h"
#include "text.h"
#include "world.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { CPU_BLOCK = 256, GPU_BLOCK = 1024, STREAMED_BLOCK = 4096, LEAST_BLOCK = 32 };
enum { MOST_RANKS = 1 << 20 };

/* Chunks are this small a part of a rank's rows, within limits that keep each one worth a call. */
enum { CHUNKS = 16, LEAST_CHUNK = 1 << 20, CPU_CHUNK = 256 << 20, GPU_CHUNK = 1 << 30 };

static const double GPU_SHARE_TO_USE = 0.85;
static const double GPU_RATE = 1.2e13; /* updates of 4-byte elements a second, on a Hopper GPU */

void arrange_ranks(machine *on, int ranks)
{
    for (int rows = 1; rows <= ranks / rows; rows++)
        if (ranks % rows == 0) {
            on->grid_rows = rows;
            on->grid_cols = ranks / rows;
        }
}

static int64_t ranks_of(const machine *on)
{
    return (int64_t)on->grid_rows * on->grid_cols;
}

/* Every row and column of the grid gets a few blocks, so that the load is even. */
static int64_t choose_block(const workload *work, const machine *on, int64_t block)
{
    const int64_t side = larger(on->grid_rows, on->grid_cols);
    while (side > 1 && block > LEAST_BLOCK && work->core < 4 * block * side)
        block /= 2;
    return work->block ? work->block : block;
}

static double row_bytes(const workload *work)
{
    const int64_t entry_bytes = size_of(work->type) + (work->predecessors ? 4 : 0);
    return (double)(larger(1, work->vertices) * entry_bytes);
}

static int64_t choose_chunk(const workload *work, const machine *on)
{
    const double most = on->on_gpu && !work->dense ? fmin(GPU_CHUNK, on->gpu_bytes / 8) : CPU_CHUNK;
    const double share = (double)work->rows * row_bytes(work) / (double)ranks_of(on);
    int64_t limit = larger(1, (int64_t)(most / row_bytes(work)));
    if (work->block && work->checkpoints)
        limit = smaller(limit, work->block);
    const int64_t wanted =
        (int64_t)fmin(fmax(share / CHUNKS, LEAST_CHUNK) / row_bytes(work), INT32_MAX);
    const int64_t rows = smaller(limit, larger(wanted, work->row_block));
    return rows < work->row_block ? rows : rows / work->row_block * work->row_block;
}

/* The first rank's share of the core is the largest. */
static double share_elements(const workload *work, const plan *made)
{
    return (double)cyclic_count(work->core, made->block, made->on.grid_rows, 0) *
           (double)cyclic_count(work->core, made->block, made->on.grid_cols, 0);
}

/* A row and a column of blocks, for this step and the next. */
static double panel_bytes(const workload *work, const plan *made)
{
    const int64_t length = cyclic_count(work->core, made->block, made->on.grid_rows, 0) +
                           cyclic_count(work->core, made->block, made->on.grid_cols, 0);
    return 2 * (double)smaller(made->block, work->core) * (double)(length * size_of(work->type));
}

static double edge_bytes(const workload *work)
{
    return (double)(work->edges * (8 + size_of(work->type)));
}

/* Each rank's solver copies a small core whole: see tropic_mpi_solver_rows. */
static double replica_bytes(const workload *work, const machine *on)
{
    const double core = (double)work->core * (double)work->core, n = (double)work->vertices;
    const double bytes = core * (double)size_of(work->type), ranks = (double)ranks_of(on);
    return !work->dense && ranks > 1 && bytes <= 0x1p30 && 5 * core * ranks <= n * n ? bytes : 0;
}

/* A row's crossing of a core that stays distributed passes through the host, as the row itself and
 * as a question and an answer each way. */
static double crossing_bytes(const workload *work, const machine *on)
{
    if (ranks_of(on) == 1 || replica_bytes(work, on) > 0)
        return 0;
    return (2 + 2.0 / on->grid_rows + 2.0 / on->grid_cols) *
           (double)(work->core * size_of(work->type));
}

static void add_solver_bytes(const workload *work, double chunk_rows, plan *made)
{
    const machine *on = &made->on;
    /* A dry run for a GPU may know only a CPU's row_block. */
    const double rows = on->on_gpu ? chunk_rows : (double)work->row_block;
    const double lasting = (double)work->table_bytes + replica_bytes(work, on);
    const double workspace = rows * (double)work->row_workspace_bytes;
    const double mending = work->predecessors ? row_bytes(work) : 0;
    made->host_bytes += lasting + rows * (mending + crossing_bytes(work, on));
    if (on->on_gpu)
        made->gpu_bytes += lasting + workspace + chunk_rows * row_bytes(work);
    else
        made->host_bytes += workspace;
}

static void count_bytes(const workload *work, plan *made)
{
    const double share = share_elements(work, made) * (double)size_of(work->type);
    const double chunk_rows = (double)smaller(made->chunk_rows, work->rows);
    const bool on_device = made->core_memory == TROPIC_DEVICE;
    made->host_bytes = edge_bytes(work) + chunk_rows * row_bytes(work) + panel_bytes(work, made);
    if (work->dense && work->predecessors) /* the weights, and the predecessors themselves */
        made->host_bytes += share + 4 * share_elements(work, made);
    if (!on_device || work->checkpoints || (work->dense && !work->predecessors))
        made->host_bytes += share;
    made->gpu_bytes = on_device ? share + panel_bytes(work, made) : 0;
    if (!work->dense)
        add_solver_bytes(work, chunk_rows, made);
}

plan plan_for(const workload *work, const machine *on)
{
    plan made = {.on = *on,
                 .block = choose_block(work, on, on->on_gpu ? GPU_BLOCK : CPU_BLOCK),
                 .chunk_rows = choose_chunk(work, on),
                 .core_memory = on->on_gpu ? TROPIC_DEVICE : TROPIC_HOST};
    count_bytes(work, &made);
    if (on->on_gpu && made.gpu_bytes > GPU_SHARE_TO_USE * on->gpu_bytes) {
        made.block = choose_block(work, on, STREAMED_BLOCK);
        made.core_memory = TROPIC_HOST;
        count_bytes(work, &made);
    }
    return made;
}

static bool fits(const workload *work, const machine *on, double host_bytes)
{
    const plan made = plan_for(work, on);
    return made.host_bytes <= host_bytes && (!on->on_gpu || made.gpu_bytes <= on->gpu_bytes);
}

static void suggest_ranks(const workload *work, machine on, double host_bytes)
{
    for (int64_t ranks = ranks_of(&on) + 1; ranks <= MOST_RANKS; ranks += 1 + ranks / 64) {
        arrange_ranks(&on, (int)ranks);
        if (fits(work, &on, host_bytes)) {
            record_failure("%s. It would fit on %d ranks, with %d on each node like this one",
                           failure_message, (int)ranks, world.place->node_ranks);
            return;
        }
    }
    record_failure("%s. More ranks would not help, but fewer on each node may", failure_message);
}

static void suggest_type(workload work, const machine *on, double host_bytes)
{
    static const tropic_type narrower[] = {
        [TROPIC_F64] = TROPIC_F32, [TROPIC_I64] = TROPIC_I32, [TROPIC_I32] = TROPIC_I16};
    while (work.type == TROPIC_F64 || work.type == TROPIC_I64 || work.type == TROPIC_I32) {
        work.type = narrower[work.type];
        if (fits(&work, on, host_bytes)) {
            record_failure("%s. It would fit with --type %s, if that can hold the distances",
                           failure_message, tropic_type_name(work.type));
            return;
        }
    }
}

static outcome refuse_memory(const char *what, double bytes, memory_bound bound)
{
    return FAIL(BAD_INPUT, "not enough memory: %s takes %s on each rank, and %s leaves %s", what,
                bytes_phrase(bytes).text, bound.reason, bytes_phrase(bound.bytes).text);
}

static outcome check_here(const workload *work, const plan *chosen)
{
    memory_bound bound = host_memory_bound("", world.place->node_ranks);
    bound.bytes += edge_bytes(work); /* which this rank already holds */
    if (fits(work, &chosen->on, bound.bytes))
        return DONE;
    if (chosen->host_bytes > bound.bytes)
        refuse_memory("the job", chosen->host_bytes, bound);
    else
        refuse_memory("the job", chosen->gpu_bytes,
                      (memory_bound){chosen->on.gpu_bytes, "the GPU's free memory"});
    suggest_ranks(work, chosen->on, bound.bytes);
    suggest_type(*work, &chosen->on, bound.bytes);
    return BAD_INPUT;
}

outcome plan_check(const workload *work, const plan *chosen)
{
    return agree(check_here(work, chosen));
}

outcome check_host_memory(const char *what, double bytes)
{
    const memory_bound bound = host_memory_bound("", world.place->node_ranks);
    return agree(bytes <= bound.bytes ? DONE : refuse_memory(what, bytes, bound));
}

static double measure_cpu_rate(tropic_semiring semiring, tropic_type type)
{
    enum { SIDE = 384, REPEATS = 3 };
    char *data = new_array((int64_t)2 * SIDE * SIDE, tropic_type_size(type));
    if (!data)
        return NAN;
    const tropic_matrix a = tropic_view(data, type, TROPIC_HOST, SIDE, SIDE);
    const tropic_matrix c = tropic_view(row_of(&a, SIDE), type, TROPIC_HOST, SIDE, SIDE);
    double best = INFINITY;
    for (int i = 0; i < REPEATS; i++) {
        const double start = now();
        tropic_gemm(NULL, semiring, &a, &a, TROPIC_OVERWRITE, &c, NULL);
        best = fmin(best, now() - start);
    }
    free(data);
    return pow(SIDE, 3) / best;
}

double plan_seconds(const workload *work, const plan *chosen, tropic_semiring semiring)
{
    /* Sweeps and the writing of rows are bound by memory, at about this many updates an entry. */
    enum { UPDATES_PER_ENTRY = 32 };
    const double rate = chosen->on.on_gpu ? GPU_RATE * 4 / (double)size_of(work->type)
                                          : measure_cpu_rate(semiring, work->type);
    const double row = (double)(work->row_updates + UPDATES_PER_ENTRY * work->vertices);
    const double updates = pow((double)work->core, 3) + (double)work->rows * row;
    return updates * (work->predecessors ? 2 : 1) / (rate * (double)ranks_of(&chosen->on));
}
