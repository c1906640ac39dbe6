#include "workloads.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

void *bench_array(int64_t count, size_t size)
{
    void *array = calloc((size_t)count + 1, size);
    bench_require(array != NULL, "memory for an array");
    return array;
}

tropic_matrix bench_matrix(tropic_context *context, tropic_type type, int64_t rows, int64_t cols)
{
    tropic_matrix matrix = tropic_view(NULL, type, tropic_context_memory(context), rows, cols);
    bench_check(tropic_allocate(context, matrix.memory,
                                (size_t)(rows * cols) * tropic_type_size(type), &matrix.data));
    bench_check(tropic_fill_zero(context, TROPIC_MIN_PLUS, &matrix));
    return matrix;
}

void bench_matrix_free(tropic_context *context, tropic_matrix *matrix)
{
    tropic_free(context, matrix->memory, matrix->data);
}

/* Whole numbers, so that every order of pivots gives the same bits. */
float dense_weight(int64_t from, int64_t to)
{
    uint64_t seed = (uint64_t)from << 32 | (uint64_t)to;
    return (float)(1 + (bench_random(&seed) >> 44));
}

/* Each distance is the best over the vertex's edges, which are positive. That proves them all. */
void check_dense_row(int64_t n, int64_t source, const float *row)
{
    int64_t wrong = 0;
#pragma omp parallel for reduction(+ : wrong)
    for (int64_t to = 0; to < n; to++) {
        float best = to == source ? 0 : INFINITY;
        for (int64_t from = 0; from < n; from++) {
            const float term = row[from] + dense_weight(from, to);
            best = term < best ? term : best;
        }
        wrong += best != row[to];
    }
    bench_require(wrong == 0, "the dense closure's row");
}

double distance_at(tropic_type type, const void *array, int64_t index)
{
    if (type == TROPIC_F64)
        return ((const double *)array)[index];
    const int64_t whole =
        type == TROPIC_I32 ? ((const int32_t *)array)[index] : ((const int64_t *)array)[index];
    return whole == (type == TROPIC_I32 ? INT32_MAX : INT64_MAX) ? INFINITY : (double)whole;
}

void check_distance(tropic_type type, double got, double right, const char *what)
{
    bench_require(got == right || (type == TROPIC_F64 && fabs(got - right) < 1e-9 * right), what);
}

void check_sparse_row(const tropic_edges *edges, int64_t source, const void *row)
{
    const tropic_type type = edges->type;
    void *want = bench_array(edges->vertices, sizeof(double));
    dijkstra(edges, source, 1, want, NULL);
    for (int64_t v = 0; v < edges->vertices; v++)
        check_distance(type, distance_at(type, row, v), distance_at(type, want, v),
                       "Dijkstra's distance");
    free(want);
}

static void fill_dense(tropic_context *context, const tropic_matrix *weights)
{
    const int64_t n = weights->rows;
    tropic_matrix host =
        weights->memory == TROPIC_HOST ? *weights : bench_matrix(NULL, TROPIC_F32, n, n);
#pragma omp parallel for
    for (int64_t at = 0; at < n * n; at++)
        ((float *)host.data)[at] = dense_weight(at / n, at % n);
    if (weights->memory == TROPIC_HOST)
        return;
    bench_check(tropic_copy(context, &host, weights));
    bench_matrix_free(NULL, &host);
}

static void check_last_row(tropic_context *context, const tropic_matrix *distances,
                           const tropic_matrix *predecessors)
{
    const int64_t n = distances->rows;
    tropic_matrix row = bench_matrix(NULL, TROPIC_F32, 1, n),
                  routes = bench_matrix(NULL, TROPIC_I32, 1, n);
    tropic_matrix last = tropic_view_block(*distances, n - 1, 0, 1, n);
    const float *distance = row.data;
    const int32_t *before = routes.data;
    bench_check(tropic_copy(context, &last, &row));
    check_dense_row(n, n - 1, distance);
    if (predecessors) {
        last = tropic_view_block(*predecessors, n - 1, 0, 1, n);
        bench_check(tropic_copy(context, &last, &routes));
        for (int64_t v = 0; v < n - 1; v++)
            bench_require(before[v] >= 0 &&
                              distance[before[v]] + dense_weight(before[v], v) == distance[v],
                          "the dense closure's predecessor");
    }
    bench_matrix_free(NULL, &row);
    bench_matrix_free(NULL, &routes);
}

static double time_closure(tropic_context *context, const tropic_matrix *weights,
                           const tropic_matrix *matrix, const tropic_matrix *predecessors)
{
    tropic_closure_options options = TROPIC_CLOSURE_OPTIONS_INIT;
    options.weights = weights;
    options.predecessors = predecessors;
    bench_check(tropic_copy(context, weights, matrix));
    bench_check(tropic_context_synchronize(context));
    const double start = bench_seconds();
    bench_check(tropic_closure(context, TROPIC_MIN_PLUS, matrix, &options));
    return bench_seconds() - start;
}

static double time_product(tropic_context *context, const tropic_matrix *weights,
                           const tropic_matrix *matrix)
{
    tropic_gemm_options dense = TROPIC_GEMM_OPTIONS_INIT;
    dense.prune = TROPIC_PRUNE_OFF;
    bench_check(tropic_context_synchronize(context));
    const double start = bench_seconds();
    bench_check(
        tropic_gemm(context, TROPIC_MIN_PLUS, weights, weights, TROPIC_OVERWRITE, matrix, &dense));
    bench_check(tropic_context_synchronize(context));
    return bench_seconds() - start;
}

void bench_dense_closure(tropic_context *context, const char *name, int64_t n, bool with_routes)
{
    if (!bench_wanted(name))
        return;
    tropic_matrix weights = bench_matrix(context, TROPIC_F32, n, n);
    tropic_matrix matrix = bench_matrix(context, TROPIC_F32, n, n);
    tropic_matrix routes = bench_matrix(context, TROPIC_I32, with_routes ? n : 0, n);
    fill_dense(context, &weights);
    double product = INFINITY, closure = INFINITY, routed = INFINITY;
    for (int try = 0; try < CLOSURE_TRIES; try++) {
        product = fmin(product, time_product(context, &weights, &matrix));
        closure = fmin(closure, time_closure(context, &weights, &matrix, NULL));
        if (with_routes)
            routed = fmin(routed, time_closure(context, &weights, &matrix, &routes));
    }
    check_last_row(context, &matrix, with_routes ? &routes : NULL);
    bench_case("%s n=%lld", name, (long long)n);
    bench_figure("closure", closure, "s");
    const char *prune = getenv("TROPIC_PRUNE");
    bench_figure(prune && strcmp(prune, "off") == 0 ? "rate" : "effective rate",
                 pow((double)n, 3) / closure / 1e9, "G updates/s");
    bench_at_least("of the dense product", 100 * product / closure, "%", 85);
    if (with_routes)
        bench_at_most("time with routes", routed / closure, "x", 3);
    bench_matrix_free(context, &weights);
    bench_matrix_free(context, &matrix);
    bench_matrix_free(context, &routes);
}
