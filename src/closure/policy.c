#include "closure/policy.h"

#include "closure/kernels.h"
#include "core/arithmetic.h"

#include <math.h>

/* Nanoseconds on two cores. They are fixed, so that every machine picks the same order. */
static const double EDGE_COST = 30, SHORTCUT_COST = 6, SWEEP_COST = 0.06, CORE_UPDATE_COST = 0.012;

/* Shares of the device's memory that is left when each is taken. The rest is for the products. */
static const double MATRIX_SHARE = 0.7, PANELS_SHARE = 0.3, BAND_SHARE = 0.25, SWEEP_SHARE = 0.2,
                    CHUNK_SHARE = 0.125;

enum { CPU_BLOCK = 256, GPU_BLOCK = 1024, STREAMED_BLOCK = 4096, GPU_CHUNK_BYTES = 1 << 30 };

int64_t tropic_sparse_limit(tropic_method method, int64_t n)
{
    /* Elimination pays, and every rank can afford all the edges, up to these mean degrees. */
    enum { LEAST_VERTICES = 256, LOW_DEGREE = 32, HIGH_DEGREE = 64, ONE_IN = 64 };
    if (method != TROPIC_METHOD_AUTO && method != TROPIC_METHOD_DENSE)
        return INT64_MAX;
    if (method == TROPIC_METHOD_DENSE || n < LEAST_VERTICES)
        return -1;
    return n * (1 + tropic_min(HIGH_DEGREE, tropic_max(LOW_DEGREE, n / ONE_IN)));
}

/* What Floyd-Warshall saves when a core of `size` vertices loses one. */
static double saving(int64_t size)
{
    return 3 * (double)size * (double)size * CORE_UPDATE_COST;
}

bool tropic_is_worth_eliminating(tropic_method method, int64_t vertices, int64_t core, double in,
                                 double out)
{
    const double cost = in * out * SHORTCUT_COST + (double)vertices * (in + out) * SWEEP_COST;
    return in * out <= TROPIC_MOST_SHORTCUTS &&
           (method != TROPIC_METHOD_AUTO || cost < saving(core));
}

/* In a dense graph, loading the edges into hash tables costs more than its few cheap vertices
 * could save. */
static bool is_worth_loading(tropic_comm *comm, const tropic_edges *edges)
{
    const int64_t n = edges->vertices;
    const tropic_mark mark = comm->held;
    int64_t(*degrees)[2] = tropic_take_array(comm, n, sizeof *degrees);
    double cheap = degrees ? 0 : INFINITY;
    for (int64_t e = 0; degrees && e < edges->count; e++) {
        degrees[edges->to[e]][0]++;
        degrees[edges->from[e]][1]++;
    }
    for (int64_t v = 0; degrees && v < n; v++)
        cheap += tropic_is_worth_eliminating(TROPIC_METHOD_AUTO, n, n, (double)degrees[v][0],
                                             (double)degrees[v][1]);
    tropic_release(comm, mark);
    return cheap * saving(n) > (double)edges->count * EDGE_COST;
}

bool tropic_eliminates_any(tropic_comm *comm, const tropic_edges *edges, tropic_method method)
{
    return method == TROPIC_METHOD_AUTO ? is_worth_loading(comm, edges)
                                        : method != TROPIC_METHOD_DENSE;
}

bool tropic_finds_predecessors_by_product(const tropic_edges *edges)
{
    return edges->count >= edges->vertices * edges->vertices / 4;
}

tropic_memory tropic_choose_memory(const tropic_comm *comm, double bytes)
{
    return bytes <= MATRIX_SHARE * tropic_device_room(comm) ? tropic_own_memory(comm) : TROPIC_HOST;
}

static int64_t deepest_block(const tropic_comm *comm, tropic_memory memory)
{
    return memory == TROPIC_DEVICE  ? GPU_BLOCK
           : tropic_on_device(comm) ? STREAMED_BLOCK
                                    : CPU_BLOCK;
}

tropic_dist_matrix tropic_take_square(tropic_comm *comm, tropic_type type, int64_t size,
                                      int64_t *block)
{
    /* Every row and column of the grid gets a few blocks, so that the load is even. */
    enum { LEAST_BLOCK = 32, BLOCKS_EACH = 4 };
    const tropic_group *group = &comm->group;
    const tropic_memory memory = tropic_choose_memory(
        comm, (double)size * (double)size * (double)tropic_type_size(type) / group->ranks);
    const int64_t side = tropic_max(group->rows, group->cols);
    int64_t even = deepest_block(comm, memory);
    while (side > 1 && even > LEAST_BLOCK && size < BLOCKS_EACH * even * side)
        even /= 2;
    *block = tropic_reduced(comm, TROPIC_REDUCE_MAX, *block ? *block : even);
    const tropic_distribution blocks = {tropic_axis_make(size, *block, group->rows, 0),
                                        tropic_axis_make(size, *block, group->cols, 0), 0,
                                        group->row_step, group->col_step};
    return tropic_take_dist(comm, blocks, type, memory);
}

bool tropic_replicates_core(int ranks, const tropic_edges *edges, int64_t core)
{
    enum { ALWAYS_BYTES = 4 << 20, MOST_BYTES = 1 << 30, SHARE_OF_PAIRS = 5 };
    const double n = (double)edges->vertices, pairs = (double)core * (double)core;
    const double bytes = pairs * (double)tropic_type_size(edges->type);
    return ranks > 1 && ((bytes <= ALWAYS_BYTES && 2 * core <= edges->vertices) ||
                         (bytes <= MOST_BYTES && pairs * ranks * SHARE_OF_PAIRS <= n * n));
}

/* Lowers `depth` until `slots` panels of each dimension fit every rank's device. */
static int64_t fit_panels(tropic_comm *comm, const tropic_dist_matrix *matrix, int slots,
                          int64_t depth)
{
    const tropic_matrix *share = &matrix->local;
    const double bytes_per_pivot =
        (double)(share->rows + share->cols) * slots * (double)tropic_type_size(share->type);
    depth = tropic_min(depth, tropic_max(matrix->distribution.rows.size, 1));
    while (depth > 1 && (double)depth * bytes_per_pivot > PANELS_SHARE * tropic_device_room(comm))
        depth /= 2;
    return tropic_reduced(comm, TROPIC_REDUCE_MIN, depth);
}

/* Deep blocks make products quick, but the panels must stay small beside the share. */
int64_t tropic_pivot_block(tropic_comm *comm, const tropic_dist_matrix *matrix, int64_t wanted)
{
    const tropic_matrix *share = &matrix->local;
    int64_t deepest = deepest_block(comm, share->memory);
    const int64_t blocks = deepest == STREAMED_BLOCK ? 4 : deepest == GPU_BLOCK ? 8 : 24;
    /* Deeper blocks prune better, and one rank has no load to keep even. */
    if (deepest == CPU_BLOCK && comm->group.ranks == 1)
        deepest *= 4;
    int64_t block = TROPIC_TILE;
    while (block < deepest && 2 * block <= tropic_max(share->rows, share->cols) / blocks)
        block *= 2;
    return fit_panels(comm, matrix, 2, wanted ? wanted : block);
}

int64_t tropic_panel_width(tropic_comm *comm, const tropic_dist_matrix *b)
{
    enum { STEPS = 8 };
    const int64_t deepest = tropic_on_device(comm) ? STREAMED_BLOCK : 2 * CPU_BLOCK;
    return fit_panels(comm, b, 1,
                      tropic_min(tropic_max(b->local.cols / STEPS, CPU_BLOCK), deepest));
}

/* Each band sends and packs all of B again, so bands are not made smaller than memory asks. */
int64_t tropic_band_rows(tropic_comm *comm, const tropic_dist_matrix *b)
{
    enum { HOST_BANDS = 16, DEVICE_BANDS = 2, LEAST_ROWS = 512 };
    const tropic_matrix *share = &b->local;
    const tropic_axis *rows = &b->distribution.rows;
    const int64_t bands =
        tropic_min(tropic_on_device(comm) ? DEVICE_BANDS : HOST_BANDS, share->rows / LEAST_ROWS);
    const double row_bytes = (double)share->cols * (double)(tropic_type_size(share->type) + 4);
    const double own = BAND_SHARE * tropic_device_room(comm) / (row_bytes + 1);
    int64_t height = tropic_ceil_div(rows->size, tropic_max(bands, 1));
    /* A band spreads evenly only over whole cycles of blocks. A shorter one may lie on one rank. */
    if (own < (double)share->rows) {
        const int64_t cycles = (int64_t)own / rows->block;
        height = tropic_min(height, cycles ? cycles * rows->block * rows->parts : (int64_t)own);
    }
    return tropic_max(1, tropic_reduced(comm, TROPIC_REDUCE_MIN, height));
}

int64_t tropic_sweep_rows(const tropic_comm *comm, int64_t row_bytes)
{
    /* A GPU sweeps a group's narrow levels with one block of threads, so it wants many groups. */
    enum { MOST_GROUPS = 1024 };
    const double bytes = fmin(SWEEP_SHARE * tropic_device_room(comm), 0x1p33);
    const int64_t groups = tropic_on_device(comm) ? (int64_t)bytes / (TROPIC_LANES * row_bytes + 1)
                                                  : tropic_context_threads(comm->context);
    return TROPIC_LANES * tropic_max(1, tropic_min(groups, MOST_GROUPS));
}

int64_t tropic_host_band_rows(int64_t rows, int64_t row_bytes, int64_t unit)
{
    enum { LEAST_BYTES = 4 << 20, MOST_BYTES = 1 << 30 };
    const int64_t wanted = tropic_round_up(1 + LEAST_BYTES / row_bytes, unit);
    return tropic_max(1, tropic_min(rows, tropic_min(wanted, MOST_BYTES / row_bytes)));
}

int64_t tropic_affordable_rows(int64_t row_bytes, double room, bool uses_device)
{
    const double bytes = fmin(CHUNK_SHARE * room, uses_device ? GPU_CHUNK_BYTES : 0x1p40);
    return tropic_max(1, (int64_t)bytes / row_bytes);
}

int64_t tropic_chunk_rows(tropic_comm *comm, int64_t rows, int64_t row_bytes, int64_t unit,
                          int64_t most, bool uses_device)
{
    /* A chunk is this small a part of a rank's rows, within limits that keep it worth a call. */
    enum { CHUNKS = 16, LEAST_BYTES = 1 << 20, CPU_BYTES = 256 << 20 };
    const double bytes =
        uses_device ? fmin(GPU_CHUNK_BYTES, CHUNK_SHARE * tropic_device_room(comm)) : CPU_BYTES;
    const int64_t limit = tropic_max(1, (int64_t)bytes / row_bytes);
    const int64_t wanted = tropic_max(rows / comm->group.ranks / CHUNKS, LEAST_BYTES / row_bytes);
    const int64_t chunk =
        tropic_min(most ? tropic_min(limit, most) : limit, tropic_max(wanted, unit));
    return tropic_reduced(comm, TROPIC_REDUCE_MIN, chunk < unit ? chunk : chunk / unit * unit);
}

int64_t tropic_least_chunk_rows(tropic_row_use use, int64_t row_bytes, int64_t unit)
{
    enum { SHARED_FILE_BYTES = 32 << 20, SUMMED_UNITS = 8 };
    switch (use) {
    case TROPIC_ROWS_SHARED:
        /* A chunk's bytes before its first stripe go to another rank, so it should span several. */
        return tropic_round_up(1 + SHARED_FILE_BYTES / tropic_max(row_bytes, 1), unit);
    case TROPIC_ROWS_SUMMED:
        /* They take no room, and threads that get several batches end together. */
        return SUMMED_UNITS * unit;
    case TROPIC_ROWS_PRIVATE:
    case TROPIC_ROWS_SAVED:
        break;
    }
    return unit;
}
