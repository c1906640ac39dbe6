#include "table.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_TRIES = 20, FEWEST_SAMPLES = 4, WALKED_PATHS = 16 };

/* Quick work is repeated, and a sample grows, for this long. */
static double patience(void)
{
    return bench.smoke ? 0 : 1;
}

static int32_t *random_vertices(int64_t count, int64_t vertices, uint64_t seed)
{
    if (count == EVERY_VERTEX)
        return NULL;
    int32_t *list = bench_array(count, sizeof *list);
    for (int64_t i = 0; i < count; i++)
        list[i] = (int32_t)(bench_random(&seed) % (uint64_t)vertices);
    return list;
}

/* Any best path has this sum, and no other path has. So ties do not upset the check. */
static double skim_of(double weight, int32_t from, int32_t to)
{
    return weight / 2 + workload_potential(from) - workload_potential(to);
}

static double *skim_column(const tropic_edges *edges)
{
    double *column = bench_array(edges->count, sizeof *column);
    for (int64_t e = 0; e < edges->count; e++)
        column[e] =
            skim_of(distance_at(edges->type, edges->weights, e), edges->from[e], edges->to[e]);
    return column;
}

table *table_create(const tropic_edges *edges, int64_t rows, int64_t cols, table_outputs outputs)
{
    table *self = bench_array(1, sizeof *self);
    *self = (table){.edges = *edges, .outputs = outputs, .options = TROPIC_CLOSURE_OPTIONS_INIT};
    bench_check(tropic_context_create(1, &self->context));
    self->options.method_used = &self->method;
    self->options.sources = random_vertices(rows, edges->vertices, 1);
    self->options.targets = random_vertices(cols, edges->vertices, 2);
    rows = rows == EVERY_VERTEX ? edges->vertices : rows;
    cols = cols == EVERY_VERTEX ? edges->vertices : cols;
    self->distances = outputs == FIGURES_ALONE
                          ? tropic_view(NULL, edges->type, TROPIC_HOST, rows, cols)
                          : bench_matrix(self->context, edges->type, rows, cols);
    if (outputs == WITH_ROUTES) {
        self->extra = bench_matrix(self->context, TROPIC_I32, rows, cols);
        self->options.predecessors = &self->extra;
    } else if (outputs == WITH_SKIM) {
        self->extra = bench_matrix(self->context, TROPIC_F64, rows, cols);
        self->options.sums = &self->extra;
        self->options.along = skim_column(edges);
    } else if (outputs == FIGURES_ALONE) {
        self->extra = bench_matrix(self->context, TROPIC_F64, rows, 3);
        self->options.per_source = &self->extra;
    }
    return self;
}

void table_destroy(table *self)
{
    free((void *)self->options.sources);
    free((void *)self->options.targets);
    free((void *)self->options.along);
    bench_matrix_free(self->context, &self->distances);
    bench_matrix_free(self->context, &self->extra);
    tropic_context_destroy(self->context);
    free(self);
}

/* Where Linux does not allow this, the peak covers the earlier cases too. */
static void reset_peak_memory(void)
{
    FILE *file = fopen("/proc/self/clear_refs", "w");
    if (file) {
        fputs("5", file);
        fclose(file);
    }
}

static double peak_megabytes(void)
{
    static const char key[] = "VmHWM:";
    double kibibytes = NAN;
    FILE *file = fopen("/proc/self/status", "r");
    for (char line[256]; file && fgets(line, sizeof line, file);)
        if (strncmp(line, key, strlen(key)) == 0)
            kibibytes = strtod(line + strlen(key), NULL);
    if (file)
        fclose(file);
    return kibibytes * 1024 / 1e6;
}

void table_time(table *self)
{
    reset_peak_memory();
    self->seconds = INFINITY;
    double spent = 0;
    for (int try = 0; try < MOST_TRIES && spent <= patience(); try++) {
        const double start = bench_seconds();
        bench_check(tropic_sparse_closure(self->context, TROPIC_MIN_PLUS, &self->edges,
                                          &self->distances, &self->options));
        const double seconds = bench_seconds() - start;
        self->seconds = fmin(self->seconds, seconds);
        spent += seconds;
    }
    self->peak_megabytes = peak_megabytes();
}

static int32_t vertex_at(const int32_t *list, int64_t index)
{
    return list ? list[index] : (int32_t)index;
}

void check_path(const searcher *peer, tropic_type type, const void *row, int32_t source,
                int32_t target, const int32_t *vertices, int64_t length)
{
    bench_require(length == 0 || (vertices[0] == source && vertices[length - 1] == target),
                  "a path's ends");
    check_distance(type, searcher_walk(peer, vertices, length), distance_at(type, row, target),
                   "a path's weight");
}

static void check_routes(const table *self, const searcher *peer, int64_t i, const void *row)
{
    const int64_t n = self->edges.vertices;
    const tropic_matrix predecessors = tropic_view_block(self->extra, i, 0, 1, n);
    const int32_t source = vertex_at(self->options.sources, i);
    int32_t *vertices = bench_array(n, sizeof *vertices);
    for (int64_t target = i % WALKED_PATHS, length; target < n; target += n / WALKED_PATHS + 1) {
        bench_check(tropic_path(&predecessors, source, target, vertices, n, &length));
        check_path(peer, self->edges.type, row, source, (int32_t)target, vertices, length);
    }
    free(vertices);
}

static void check_figures(const table *self, int64_t i, const void *row)
{
    double right[3] = {0, 0, 0};
    for (int64_t j = 0; j < self->distances.cols; j++) {
        const double distance =
            distance_at(self->edges.type, row, vertex_at(self->options.targets, j));
        if (distance < INFINITY) {
            right[0]++;
            right[1] += distance;
            right[2] = fmax(right[2], distance);
        }
    }
    for (int k = 0; k < 3; k++)
        check_distance(self->edges.type, ((const double *)self->extra.data)[3 * i + k], right[k],
                       "a source's figures");
}

static void check_distances(const table *self, int64_t i, const void *row)
{
    const tropic_type type = self->edges.type;
    const int32_t source = vertex_at(self->options.sources, i);
    for (int64_t j = 0, at = i * self->distances.cols; j < self->distances.cols; j++, at++) {
        const int32_t target = vertex_at(self->options.targets, j);
        const double right = distance_at(type, row, target);
        check_distance(type, distance_at(type, self->distances.data, at), right,
                       "Dijkstra's distance");
        if (self->outputs != WITH_SKIM)
            continue;
        const double sum = ((const double *)self->extra.data)[at];
        bench_require(right < INFINITY ? sum == skim_of(right, source, target) : isnan(sum),
                      "a skim");
    }
}

/* The peer keeps one row in cache, and is not charged for copying or reducing it. */
static peer_time sample_rows(const table *self, void *row, int32_t *predecessors)
{
    enum { STRIDE = 7919 }; /* a prime, so that the sample spreads over the rows */
    const int64_t rows = self->distances.rows;
    const double start = bench_seconds();
    searcher *peer = searcher_create(&self->edges);
    const double set_up = bench_seconds() - start;
    double spent = 0;
    int64_t count = 0;
    for (; count < rows && (count < FEWEST_SAMPLES || spent < patience()); count++) {
        const int64_t i = rows - 1 - count * STRIDE % rows;
        const double before = bench_seconds();
        searcher_row(peer, vertex_at(self->options.sources, i), row, predecessors);
        spent += bench_seconds() - before;
        if (self->outputs == FIGURES_ALONE)
            check_figures(self, i, row);
        else
            check_distances(self, i, row);
        if (self->outputs == WITH_ROUTES)
            check_routes(self, peer, i, row);
    }
    searcher_destroy(peer);
    return (peer_time){spent / (double)count, set_up + spent * (double)rows / (double)count};
}

peer_time table_check(const table *self)
{
    tropic_matrix row = bench_matrix(self->context, self->edges.type, 1, self->edges.vertices);
    tropic_matrix before = bench_matrix(self->context, TROPIC_I32, 1, self->edges.vertices);
    peer_time best = {INFINITY, INFINITY};
    double spent = 0;
    for (int try = 0; try < MOST_TRIES && spent <= patience(); try++) {
        const peer_time time =
            sample_rows(self, row.data, self->outputs == WITH_ROUTES ? before.data : NULL);
        best = time.whole < best.whole ? time : best;
        spent += time.whole;
    }
    bench_matrix_free(self->context, &row);
    bench_matrix_free(self->context, &before);
    return best;
}
