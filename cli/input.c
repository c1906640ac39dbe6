#include "input.h"

#include "numbers.h"
#include "progress.h"
#include "summary.h"
#include "text.h"
#include "world.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* Elimination pays, and every rank can afford all the edges, up to this mean degree and density. */
enum { SPARSE_DEGREE = 64, SPARSE_ONE_IN = 64, BAND_ELEMENTS = 1 << 18, EVIDENCE = 1 << 22 };

void warn_of_nans(const char *path, int64_t count, const char *meaning)
{
    if (count > 0)
        say("warning: %s: %" PRId64 " %s NaN, which means %s", path, count,
            count == 1 ? "weight is" : "weights are", meaning);
}

outcome share_npy_header(const char *path, tropic_npy *npy)
{
    TRY(agree(world.rank == 0 ? check(tropic_npy_read_header(path, npy)) : DONE));
    broadcast(npy, sizeof *npy);
    return DONE;
}

static outcome hold_edges(input *opened, int64_t capacity)
{
    opened->edges.from = opened->from = new_array(capacity, sizeof(int32_t));
    opened->edges.to = opened->to = new_array(capacity, sizeof(int32_t));
    opened->edges.weights = opened->weights =
        new_array(capacity, tropic_type_size(opened->edges.type));
    return opened->from && opened->to && opened->weights ? DONE : FAILED;
}

static void drop_edges(input *opened)
{
    free(opened->from);
    free(opened->to);
    free(opened->weights);
    opened->edges.from = opened->edges.to = opened->from = opened->to = NULL;
    opened->edges.weights = opened->weights = NULL;
    opened->edges.count = opened->pairs = 0;
}

static outcome read_on_root(input *opened, const tropic_graph_options *how)
{
    TRY(check(tropic_graph_read(opened->path, how, &opened->graph)));
    opened->edges = *tropic_graph_edges(opened->graph);
    opened->pairs = tropic_graph_pair_count(opened->graph);
    warn_of_nans(opened->path, tropic_graph_nan_count(opened->graph), "no edge");
    return DONE;
}

/* One reader spares the file system, and lets the input be a pipe. */
static outcome read_edges(input *opened, const tropic_graph_options *how)
{
    tropic_edges *edges = &opened->edges;
    TRY(agree(world.rank == 0 ? read_on_root(opened, how) : DONE));
    broadcast(edges, sizeof *edges);
    broadcast(&opened->pairs, sizeof opened->pairs);
    TRY(agree(world.rank == 0 ? DONE : hold_edges(opened, edges->count)));
    broadcast((void *)edges->from, edges->count * (int64_t)sizeof(int32_t));
    broadcast((void *)edges->to, edges->count * (int64_t)sizeof(int32_t));
    broadcast((void *)edges->weights, edges->count * size_of(edges->type));
    return DONE;
}

/* The ranks take turns at bands of a .npy file's lines: its rows, or in Fortran order its columns.
 */
typedef struct sifter {
    input *opened;
    int64_t band_lines, quota, nans;
    char *band;
    int *counts, *starts; /* of each rank's edges in this turn */
} sifter;

static outcome read_band(sifter *job, int64_t first, const tropic_matrix *band)
{
    const input *opened = job->opened;
    const bool by_columns = opened->npy.fortran_order;
    const tropic_matrix block = by_columns ? tropic_view_transposed(*band) : *band;
    return check(tropic_npy_read_block(opened->path, &opened->npy, by_columns ? 0 : first,
                                       by_columns ? first : 0, opened->semiring, &block,
                                       &job->nans));
}

static void extract_edges(input *opened, int64_t first, const tropic_matrix *band, int64_t at)
{
    const element zero = zero_of(opened->semiring, band->type);
    const int64_t bytes = size_of(band->type);
    int32_t *lines = opened->npy.fortran_order ? opened->to : opened->from;
    int32_t *places = opened->npy.fortran_order ? opened->from : opened->to;
    for (int64_t i = 0; i < band->rows; i++)
        for (int64_t j = 0; j < band->cols; j++) {
            const element weight = element_at(band->data, i * band->cols + j, bytes);
            if (is_equal(weight, zero, band->type))
                continue;
            lines[at] = (int32_t)(first + i);
            places[at] = (int32_t)j;
            memcpy(opened->weights + at++ * bytes, &weight, (size_t)bytes);
        }
}

static void share_items(const sifter *job, void *items, int64_t item_bytes)
{
    MPI_Datatype item;
    MPI_Type_contiguous((int)item_bytes, MPI_BYTE, &item);
    MPI_Type_commit(&item);
    MPI_Allgatherv(MPI_IN_PLACE, 0, item, items, job->counts, job->starts, item, MPI_COMM_WORLD);
    MPI_Type_free(&item);
}

/* A huge file is not read up to its quota if what has been read is plainly dense. */
static bool is_dense(const sifter *job, int64_t lines_read)
{
    const tropic_edges *edges = &job->opened->edges;
    return edges->count > job->quota ||
           (edges->count > EVIDENCE && 2 * edges->count > lines_read * edges->vertices);
}

static outcome sift_turn(sifter *job, int64_t turn_start)
{
    input *opened = job->opened;
    const int64_t n = opened->edges.vertices;
    const int64_t first = smaller(n, turn_start + world.rank * job->band_lines);
    const tropic_matrix band = tropic_view(job->band, opened->edges.type, TROPIC_HOST,
                                           smaller(job->band_lines, n - first), n);
    TRY(agree(read_band(job, first, &band)));
    summary found = {0};
    summary_add_rows(&found, opened->semiring, &band);
    const int mine = (int)found.reachable;
    MPI_Allgather(&mine, 1, MPI_INT, job->counts, 1, MPI_INT, MPI_COMM_WORLD);
    for (int rank = 0; rank < world.ranks && !opened->dense; rank++) {
        job->starts[rank] = (int)opened->edges.count;
        opened->edges.count += job->counts[rank];
        opened->dense = is_dense(job, turn_start + (rank + 1) * job->band_lines);
    }
    if (opened->dense)
        return DONE;
    extract_edges(opened, first, &band, job->starts[world.rank]);
    share_items(job, opened->from, sizeof(int32_t));
    share_items(job, opened->to, sizeof(int32_t));
    share_items(job, opened->weights, size_of(band.type));
    return DONE;
}

static outcome sift_all(sifter *job)
{
    input *opened = job->opened;
    const int64_t n = opened->edges.vertices;
    job->band = new_array(job->band_lines * n, tropic_type_size(opened->edges.type));
    job->counts = new_array(world.ranks, sizeof(int));
    job->starts = new_array(world.ranks, sizeof(int));
    TRY(agree(job->band && job->counts && job->starts ? hold_edges(opened, job->quota) : FAILED));
    for (int64_t line = 0; line < n && !opened->dense; line += job->band_lines * world.ranks)
        TRY(sift_turn(job, line));
    if (opened->dense) {
        drop_edges(opened);
        return DONE;
    }
    for (int64_t e = 0; e < opened->edges.count; e++)
        opened->pairs += opened->from[e] != opened->to[e];
    sum_over_ranks((uint64_t *)&job->nans, 1);
    warn_of_nans(opened->path, job->nans, "no edge");
    return DONE;
}

/* Collects edges until there are too many, which a dense file shows within its first lines. */
static outcome sift(input *opened)
{
    const int64_t n = opened->edges.vertices;
    sifter job = {.opened = opened,
                  .band_lines = larger(1, smaller(n, BAND_ELEMENTS / larger(1, n))),
                  .quota = smaller(INT32_MAX, n * (1 + smaller(SPARSE_DEGREE, n / SPARSE_ONE_IN)))};
    const outcome result = sift_all(&job);
    free(job.band);
    free(job.counts);
    free(job.starts);
    return result;
}

static bool suits_blocks(const char *path, const tropic_graph_options *how)
{
    const bool as_stored = !how->undirected && !how->unweighted && !how->has_skip_rows &&
                           !how->from_column && !how->delimiter && !how->decimal_mark;
    return as_stored && (how->format == TROPIC_FORMAT_AUTO || how->format == TROPIC_FORMAT_NPY) &&
           tropic_npy_is_file(path);
}

outcome input_open(input *opened, const char *path, const tropic_graph_options *how)
{
    *opened = (input){.path = path, .semiring = how->semiring};
    bool by_blocks = world.rank == 0 && suits_blocks(path, how);
    broadcast(&by_blocks, sizeof by_blocks);
    if (!by_blocks)
        return read_edges(opened, how);
    const tropic_npy *npy = &opened->npy;
    TRY(share_npy_header(path, &opened->npy));
    if (npy->rows != npy->cols)
        return FAIL(BAD_INPUT, "%s: the matrix is %" PRId64 " x %" PRId64 ", not square", path,
                    npy->rows, npy->cols);
    if (npy->rows > TROPIC_GRAPH_MAX_VERTICES)
        return FAIL(BAD_INPUT, "%s: has %" PRId64 " vertices, and the limit is %d", path, npy->rows,
                    TROPIC_GRAPH_MAX_VERTICES);
    opened->edges.vertices = npy->rows;
    opened->edges.type = how->type;
    if (!how->has_type)
        TRY(check(tropic_npy_choose_type(npy, how->semiring, &opened->edges.type)));
    return sift(opened);
}

outcome input_read_dense(input *opened, const tropic_mpi_matrix *matrix)
{
    int64_t nans = 0;
    TRY(check_together(tropic_mpi_read_npy(world.grid, world.context, opened->path,
                                           opened->semiring, matrix, &nans)));
    warn_of_nans(opened->path, nans, "no edge");
    const tropic_matrix *local = &matrix->local;
    const element zero = zero_of(opened->semiring, local->type);
    summary found = {0};
    summary_add_rows(&found, opened->semiring, local);
    for (int64_t v = 0, i, j; v < opened->edges.vertices; v++)
        if (tropic_mpi_locate(world.grid, &matrix->layout, v, v, &i, &j) == world.rank)
            found.reachable -=
                !is_equal(element_at(row_of(local, i), j, size_of(local->type)), zero, local->type);
    opened->pairs = found.reachable;
    sum_over_ranks((uint64_t *)&opened->pairs, 1);
    return DONE;
}

static uint64_t hash_edge(int64_t from, int64_t to, element weight)
{
    return mix(mix((uint64_t)from << 32 | (uint64_t)to) ^ weight.bits);
}

static uint64_t hash_share(const tropic_mpi_matrix *matrix, tropic_semiring semiring)
{
    const tropic_matrix *local = &matrix->local;
    const element zero = zero_of(semiring, local->type);
    const int64_t bytes = size_of(local->type), block = matrix->layout.col_block;
    uint64_t sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (int64_t i = 0; i < local->rows; i++) {
        const int64_t from = tropic_mpi_global_row(world.grid, &matrix->layout, i);
        for (int64_t start = 0; start < local->cols; start += block) {
            const int64_t shift = tropic_mpi_global_col(world.grid, &matrix->layout, start) - start;
            for (int64_t j = start; j < smaller(start + block, local->cols); j++) {
                const element weight = element_at(local->data, i * local->row_stride + j, bytes);
                sum += is_equal(weight, zero, local->type) ? 0 : hash_edge(from, j + shift, weight);
            }
        }
    }
    return sum;
}

uint64_t input_fingerprint(const input *opened, const tropic_mpi_matrix *dense)
{
    const tropic_edges *edges = &opened->edges;
    const int64_t bytes = size_of(edges->type);
    uint64_t sum = opened->dense ? hash_share(dense, opened->semiring) : 0;
    for (int64_t e = piece_start(edges->count, world.ranks, world.rank);
         e < piece_start(edges->count, world.ranks, world.rank + 1); e++)
        sum += hash_edge(edges->from[e], edges->to[e], element_at(edges->weights, e, bytes));
    sum_over_ranks(&sum, 1);
    return sum;
}

const char *input_vertex_name(const input *opened, int64_t vertex,
                              char buffer[TROPIC_GRAPH_NAME_BYTES])
{
    if (opened->graph)
        return tropic_graph_vertex_name(opened->graph, vertex, buffer);
    snprintf(buffer, TROPIC_GRAPH_NAME_BYTES, "%" PRId64, vertex);
    return buffer;
}

bool input_find_vertex(const input *opened, const char *name, int32_t *vertex)
{
    if (opened->graph)
        return tropic_graph_find_vertex(opened->graph, name, vertex) == TROPIC_OK;
    int64_t number = 0;
    const bool found = parse_integer(name, 0, opened->edges.vertices - 1, &number);
    *vertex = (int32_t)number;
    return found;
}

void input_close(input *opened)
{
    drop_edges(opened);
    tropic_graph_destroy(opened->graph);
    opened->graph = NULL;
}
