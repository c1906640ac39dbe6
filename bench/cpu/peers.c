/* OpenBLAS and SuiteSparse:GraphBLAS, found at run time so that the build needs neither. */
#include "measure.h"

#include <dlfcn.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef double (*runner)(const problem *job);

/* Stores the address of a function or object of `library` in the pointer at `to`. */
static bool find(void *library, const char *name, void *to)
{
    void *address = library ? dlsym(library, name) : NULL;
    memcpy(to, &address, sizeof address);
    return address != NULL;
}

/* ---- OpenBLAS: the ordinary product, for scale. It overwrites C. ---- */

static void (*sgemm)(int, int, int, int, int, int, float, const void *, int, const void *, int,
                     float, void *, int);
static void (*dgemm)(int, int, int, int, int, int, double, const void *, int, const void *, int,
                     double, void *, int);

static double run_openblas(const problem *job)
{
    const int n = (int)job->shape.n;
    if (job->shape.type == TROPIC_F32)
        sgemm(TROPIC_ROW_MAJOR, TROPIC_NO_TRANS, TROPIC_NO_TRANS, n, n, n, 1, job->a.data, n,
              job->b.data, n, 0, job->c.data, n);
    else
        dgemm(TROPIC_ROW_MAJOR, TROPIC_NO_TRANS, TROPIC_NO_TRANS, n, n, n, 1, job->a.data, n,
              job->b.data, n, 0, job->c.data, n);
    return problem_updates(job);
}

runner openblas_runner(void)
{
    /* It gets our instruction set, and its idle threads may not spin on our cores. */
    if (strcmp(tropic_isa(), "avx2") == 0 || strcmp(tropic_isa(), "avx512") == 0)
        setenv("OPENBLAS_CORETYPE", strcmp(tropic_isa(), "avx2") == 0 ? "Haswell" : "SkylakeX", 0);
    setenv("OPENBLAS_THREAD_TIMEOUT", "16", 0);
    void *library = dlopen("libopenblas.so.0", RTLD_NOW);
    return find(library, "cblas_sgemm", &sgemm) && find(library, "cblas_dgemm", &dgemm)
               ? run_openblas
               : NULL;
}

/* ---- GraphBLAS: the same min-plus product on its full (dense) matrices ---- */

static struct {
    int (*init)(int mode);
    int (*create)(void **matrix, void *type, uint64_t rows, uint64_t cols);
    int (*pack)(void *matrix, void **values, uint64_t bytes, bool all_equal, void *descriptor);
    int (*import)(void **matrix, void *type, uint64_t rows, uint64_t cols, const uint64_t *offsets,
                  const uint64_t *indices, const float *values, uint64_t offset_count,
                  uint64_t index_count, uint64_t value_count, int format);
    int (*mxm)(void *c, void *mask, void *accumulate, void *semiring, void *a, void *b,
               void *descriptor);
    int (*extract)(float *value, void *matrix, uint64_t row, uint64_t col);
    int (*release)(void **matrix);
    void **fp32, **min_plus;
} grb;

/* GraphBLAS takes over the array that it is given, so it gets a copy. */
static void *graphblas_matrix(const tropic_matrix *view, bool filled)
{
    void *matrix = NULL;
    bench_require(grb.create(&matrix, *grb.fp32, (uint64_t)view->rows, (uint64_t)view->cols) == 0,
                  "GrB_Matrix_new");
    if (!filled)
        return matrix;
    const size_t bytes = (size_t)(view->rows * view->cols) * sizeof(float);
    void *values = malloc(bytes);
    if (values)
        memcpy(values, view->data, bytes);
    bench_require(values && grb.pack(matrix, &values, bytes, false, NULL) == 0,
                  "GxB_Matrix_pack_FullR");
    free(values);
    return matrix;
}

/* It does an eighth of the rows, and its last entry is checked against C. */
static double run_graphblas(const problem *job)
{
    const int64_t n = job->shape.n, rows = n / 8;
    const tropic_matrix top = tropic_view_block(job->a, 0, 0, rows, n);
    void *a = graphblas_matrix(&top, true), *b = graphblas_matrix(&job->b, true);
    void *c = graphblas_matrix(&top, false);
    float last = 0;
    bench_require(grb.mxm(c, NULL, NULL, *grb.min_plus, a, b, NULL) == 0 &&
                      grb.extract(&last, c, (uint64_t)rows - 1, (uint64_t)n - 1) == 0,
                  "GrB_mxm");
    bench_require(last == ((const float *)job->c.data)[rows * n - 1], "GraphBLAS disagrees");
    grb.release(&a);
    grb.release(&b);
    grb.release(&c);
    return (double)(rows * n * n);
}

runner graphblas_runner(void)
{
    if (grb.min_plus)
        return run_graphblas;
    void *library = dlopen("libgraphblas.so", RTLD_NOW);
    const bool found =
        find(library, "GrB_init", &grb.init) && find(library, "GrB_Matrix_new", &grb.create) &&
        find(library, "GxB_Matrix_pack_FullR", &grb.pack) && find(library, "GrB_mxm", &grb.mxm) &&
        find(library, "GrB_Matrix_import_FP32", &grb.import) &&
        find(library, "GrB_Matrix_extractElement_FP32", &grb.extract) &&
        find(library, "GrB_Matrix_free", &grb.release) && find(library, "GrB_FP32", &grb.fp32) &&
        find(library, "GrB_MIN_PLUS_SEMIRING_FP32", &grb.min_plus);
    return found && grb.init(1) == 0 ? run_graphblas : NULL;
}

/* ---- GraphBLAS: a sparse by a full matrix, with the conversions left out of its time ---- */

typedef struct graphblas_product {
    void *a, *b, *c;
} graphblas_product;

const void *graphblas_prepare(const tropic_sparse_matrix *sparse, const tropic_matrix *dense,
                              bool sparse_first)
{
    if (!graphblas_runner())
        return NULL;
    const uint64_t rows = (uint64_t)sparse->rows, count = (uint64_t)sparse->count;
    uint64_t *offsets = malloc((rows + 1 + count) * sizeof *offsets);
    graphblas_product *product = malloc(sizeof *product);
    bench_require(offsets && product, "out of memory");
    for (uint64_t i = 0; i <= rows; i++)
        offsets[i] = (uint64_t)((const int32_t *)sparse->offsets)[i];
    for (uint64_t e = 0; e < count; e++)
        offsets[rows + 1 + e] = (uint64_t)((const int32_t *)sparse->indices)[e];
    void *matrix = NULL, *full = graphblas_matrix(dense, true);
    bench_require(grb.import(&matrix, *grb.fp32, rows, (uint64_t)sparse->cols, offsets,
                             offsets + rows + 1, sparse->values, rows + 1, count, count, 0) == 0,
                  "GrB_Matrix_import");
    free(offsets);
    *product = (graphblas_product){sparse_first ? matrix : full, sparse_first ? full : matrix,
                                   graphblas_matrix(dense, false)};
    return product;
}

void graphblas_multiply(const void *prepared)
{
    const graphblas_product *product = prepared;
    bench_require(grb.mxm(product->c, NULL, NULL, *grb.min_plus, product->a, product->b, NULL) == 0,
                  "GrB_mxm");
}

void graphblas_finish(const void *prepared, const tropic_matrix *c)
{
    graphblas_product *product = (graphblas_product *)prepared;
    /* An entry with no term is absent there. */
    float last = INFINITY;
    grb.extract(&last, product->c, (uint64_t)c->rows - 1, (uint64_t)c->cols - 1);
    bench_require(last == ((const float *)c->data)[c->rows * c->cols - 1], "GraphBLAS disagrees");
    grb.release(&product->a);
    grb.release(&product->b);
    grb.release(&product->c);
    free(product);
}
