#include "workload.h"

#include "core/arithmetic.h"
#include "reference.h"

#include <cuda_runtime_api.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Positive integers need most of their type's bits, so that no narrower kernel could serve. */
static bench_distribution distribution_of(const product_case *test, int64_t k, bool is_a)
{
    const bool real = ref_is_float(test->type);
    const double top = real ? 1000 : test->type == TROPIC_I16 ? 16000 : 1e9;
    bench_distribution values = {.low = test->values == MIXED ? -top : 0, .high = top};
    if (test->values == HALF_ZEROS) {
        values.special_share = 0.5;
        bench_check(tropic_semiring_zero(test->semiring, test->type, &values.special));
    } else if (test->values == FULL_RANGE && real) {
        values.low = is_a ? -1 : 1;
    } else if (test->values == FULL_RANGE) {
        values = (bench_distribution){.low = INT32_MIN, .high = INT32_MAX};
    } else if (test->values == HALF_TRUE) {
        values = (bench_distribution){.special_share = sqrt(log(2) / (double)k), .special = 1};
    } else if (test->values == TIES) {
        values = (bench_distribution){.low = 1, .high = 1, .special_share = 0.5};
    }
    return values;
}

size_t view_bytes(const tropic_matrix *view)
{
    return (size_t)(view->batch * view->rows * view->cols) * tropic_type_size(view->type);
}

static int64_t scaled(int64_t size)
{
    return bench.smoke && size > 300 ? 300 : size;
}

static tropic_matrix shaped(const product_case *test, int64_t rows, int64_t cols, int by_columns)
{
    tropic_matrix view = tropic_view(NULL, test->type, TROPIC_DEVICE, scaled(rows), scaled(cols));
    view = tropic_view_batched(view, scaled(test->batch), view.rows * view.cols);
    if (test->flags & by_columns) {
        view.row_stride = 1;
        view.col_stride = view.rows;
    }
    if (test->flags & BATCH_INNERMOST) {
        view.row_stride *= view.batch;
        view.col_stride *= view.batch;
        view.batch_stride = 1;
    }
    return view;
}

static void fill_sets(workload *work, int operand, bench_distribution values)
{
    tropic_matrix *view = &work->views[operand];
    view->data = bench_cuda_allocate((size_t)work->sets * view_bytes(view));
    const tropic_matrix all = tropic_view_batched(*view, view->batch * work->sets, 0);
    bench_cuda_randomize(&all, values, (uint64_t)operand + 1);
}

static void next_set(workload *work, tropic_matrix views[OPERANDS])
{
    const size_t set = (size_t)(work->turn++ % work->sets);
    for (int i = 0; i < OPERANDS; i++) {
        views[i] = work->views[i];
        views[i].data = views[i].data ? (char *)views[i].data + set * view_bytes(&views[i]) : NULL;
    }
}

static void multiply(workload *work)
{
    const int flags = work->test->flags;
    tropic_matrix views[OPERANDS];
    next_set(work, views);
    tropic_gemm_options options = TROPIC_GEMM_OPTIONS_INIT;
    options.prune = TROPIC_PRUNE_OFF;
    options.witness = flags & WITNESS ? &views[OF_C] : NULL;
    options.c_counts = flags & COUNTS ? &views[OF_C] : NULL;
    options.a_counts = flags & GIVEN_COUNTS ? &views[OF_A] : NULL;
    options.b_counts = flags & GIVEN_COUNTS ? &views[OF_B] : NULL;
    bench_check(tropic_gemm(work->context, work->test->semiring, &views[A], &views[B],
                            flags & ACCUMULATE ? TROPIC_ACCUMULATE : TROPIC_OVERWRITE, &views[C],
                            &options));
}

/* C stands in for its own gradient. */
static void pass_back(workload *work)
{
    tropic_matrix views[OPERANDS];
    next_set(work, views);
    bench_check(tropic_gemm_backward(work->context, work->test->semiring, &views[A], &views[B],
                                     &views[OF_C], &views[C], TROPIC_OVERWRITE, &views[OF_A],
                                     &views[OF_B]));
}

void workload_run(void *argument)
{
    workload *work = argument;
    (work->test->flags & BACKWARD ? pass_back : multiply)(work);
}

workload workload_create(tropic_context *context, const product_case *test)
{
    enum { BEYOND_THE_CACHE = 400 << 20, MOST_SETS = 400 };
    workload work = {.context = context, .test = test, .sets = 1};
    tropic_matrix *views = work.views;
    views[A] = views[OF_A] = shaped(test, test->m, test->k, COLUMNS_A);
    views[B] = views[OF_B] = shaped(test, test->k, test->n, COLUMNS_B);
    views[C] = views[OF_C] = shaped(test, test->m, test->n, COLUMNS_C);
    views[OF_A].type = views[OF_B].type = test->flags & BACKWARD ? test->type : TROPIC_F64;
    views[OF_C].type = test->flags & COUNTS ? TROPIC_F64 : TROPIC_I32;
    if (test->kind == SHARE_OF_COPY && !bench.smoke)
        work.sets = (int)tropic_min(
            tropic_max(BEYOND_THE_CACHE / (int64_t)workload_bytes(&work), 4), MOST_SETS);

    for (int i = A; i <= C; i++)
        fill_sets(&work, i, distribution_of(test, views[A].cols, i == A));
    bench_distribution whole_counts = {.low = 2, .high = 2, .special_share = 0.5};
    memcpy(&whole_counts.special, &(double){3}, sizeof(double));
    for (int i = OF_A; i <= OF_C; i++)
        if (test->flags & (i == OF_C ? WITNESS | COUNTS : GIVEN_COUNTS | BACKWARD))
            fill_sets(&work, i, whole_counts);
    if (test->flags & ACCUMULATE)
        bench_check(tropic_fill_zero(context, test->semiring, &views[C]));
    for (int set = 0; test->flags & BACKWARD && set < work.sets; set++)
        multiply(&work);
    return work;
}

void workload_destroy(const workload *work)
{
    for (int i = 0; i < OPERANDS; i++)
        bench_cuda_check(cudaFree(work->views[i].data));
}

/* The backward pass of a plus semiring writes gradients where a product reads factors. */
double workload_bytes(const workload *work)
{
    const int flags = work->test->flags;
    size_t bytes = flags & (WITNESS | COUNTS) ? view_bytes(&work->views[OF_C]) : 0;
    for (int i = A; i <= (flags & GIVEN_COUNTS ? OF_B : C); i++)
        bytes += view_bytes(&work->views[i]);
    return (double)bytes;
}

double workload_updates(const workload *work)
{
    const tropic_matrix *c = &work->views[C];
    return (double)(c->batch * c->rows * c->cols * work->views[A].cols);
}

/* ---- Checks ---- */

typedef struct sample {
    int64_t matrix, row, col;
} sample;

enum { WHOLE = -1 };

/* One row, column or element of a matrix, in host memory that the caller frees. */
static tropic_matrix fetch(const workload *work, int operand, int64_t matrix, int64_t row,
                           int64_t col)
{
    tropic_matrix view = work->views[operand];
    if (!view.data)
        return view;
    view.data =
        (char *)view.data + (size_t)(matrix * view.batch_stride) * tropic_type_size(view.type);
    const tropic_matrix from =
        tropic_view_block(tropic_view_batched(view, 1, 0), tropic_max(row, 0), tropic_max(col, 0),
                          row == WHOLE ? view.rows : 1, col == WHOLE ? view.cols : 1);
    tropic_matrix to = tropic_view(NULL, view.type, TROPIC_HOST, from.rows, from.cols);
    to.data = malloc(view_bytes(&to));
    bench_check(tropic_copy(work->context, &from, &to));
    return to;
}

static void verify_element(const workload *work, sample at)
{
    const int flags = work->test->flags;
    tropic_matrix parts[OPERANDS];
    for (int i = 0; i < OPERANDS; i++)
        parts[i] = fetch(work, i, at.matrix, i == B || i == OF_B ? WHOLE : at.row,
                         i == A || i == OF_A ? WHOLE : at.col);
    tropic_gemm_options options = TROPIC_GEMM_OPTIONS_INIT;
    options.a_counts = flags & GIVEN_COUNTS ? &parts[OF_A] : NULL;
    options.b_counts = flags & GIVEN_COUNTS ? &parts[OF_B] : NULL;
    const ref_entry want = ref_dot(work->test->semiring, &parts[A], &parts[B], &options, 0, 0, 0);
    bench_require(ref_equal(work->test->type, ref_get(&parts[C], 0, 0, 0), want.value),
                  "a sampled entry");
    if (flags & WITNESS)
        bench_require(ref_get(&parts[OF_C], 0, 0, 0).integer == want.witness, "a witness");
    if (flags & COUNTS)
        bench_require(ref_get(&parts[OF_C], 0, 0, 0).real == want.count, "a count");
    for (int i = 0; i < OPERANDS; i++)
        free(parts[i].data);
}

/* A row of A's gradient, or a column of B's. Its terms are positive, so rounding is relative. */
static void verify_gradient(const workload *work, int operand, int64_t matrix, int64_t row,
                            int64_t col)
{
    tropic_matrix lines[] = {fetch(work, OF_C, matrix, row, col), fetch(work, C, matrix, row, col),
                             fetch(work, operand, matrix, row, col)};
    for (int i = 0; i < 3 && operand == OF_B; i++)
        lines[i] = tropic_view_transposed(lines[i]);
    double *sums = calloc((size_t)lines[2].cols, sizeof *sums);
    for (int64_t j = 0; j < lines[0].cols; j++)
        sums[ref_get(&lines[0], 0, 0, j).integer] += ref_get(&lines[1], 0, 0, j).real;
    for (int64_t k = 0; k < lines[2].cols; k++)
        bench_require(fabs(ref_get(&lines[2], 0, 0, k).real - sums[k]) <= 1e-5 * sums[k],
                      "a gradient");
    free(sums);
    for (int i = 0; i < 3; i++)
        free(lines[i].data);
}

void workload_verify(const workload *work)
{
    const tropic_matrix *c = &work->views[C];
    uint64_t state = 1;
    sample at = {c->batch - 1, c->rows - 1, c->cols - 1};
    for (int i = 0; i < (work->views[A].cols > 100000 ? 2 : 32); i++) {
        verify_element(work, at);
        if (work->test->flags & BACKWARD && i < 4) {
            verify_gradient(work, OF_A, at.matrix, at.row, WHOLE);
            verify_gradient(work, OF_B, at.matrix, WHOLE, at.col);
        }
        at.matrix = (int64_t)(bench_random(&state) % (uint64_t)c->batch);
        at.row = (int64_t)(bench_random(&state) % (uint64_t)c->rows);
        at.col = (int64_t)(bench_random(&state) % (uint64_t)c->cols);
    }
}
