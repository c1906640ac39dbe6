/* A long product on host arrays, cut into slices between which Python sees to signals. */
#include "native.h"

#include <math.h>
#include <omp.h>

enum { A, B, C, WITNESS, A_COUNTS, B_COUNTS, C_COUNTS, VIEWS };

/* Each slice packs, and perhaps prunes, the other factor anew, so slices are long. */
static const double seconds_in_a_slice = 2;

typedef struct slicer {
    tropic_context *context;
    tropic_semiring semiring;
    tropic_mode mode;
    tropic_gemm_options options;
    tropic_matrix views[VIEWS]; /* absent ones have no data */
    bool by_rows;
} slicer;

/* `matrices` of the batch from number `first`, and `count` rows or columns of C from `line`. */
static tropic_status multiply(const slicer *self, int64_t first, int64_t matrices, int64_t line,
                              int64_t count)
{
    tropic_matrix views[VIEWS];
    for (int i = 0; i < VIEWS; i++) {
        tropic_matrix view = views[i] = self->views[i];
        if (!view.data)
            continue;
        view.data =
            (char *)view.data + first * view.batch_stride * (int64_t)tropic_type_size(view.type);
        view.batch = matrices;
        if (self->by_rows && i != B && i != B_COUNTS)
            view = tropic_view_block(view, line, 0, count, view.cols);
        if (!self->by_rows && i != A && i != A_COUNTS)
            view = tropic_view_block(view, 0, line, view.rows, count);
        views[i] = view;
    }
    tropic_gemm_options options = self->options;
    const tropic_matrix **optional[] = {&options.witness, &options.a_counts, &options.b_counts,
                                        &options.c_counts};
    for (int i = WITNESS; i < VIEWS; i++)
        *optional[i - WITNESS] = views[i].data ? &views[i] : NULL;
    return tropic_gemm(self->context, self->semiring, &views[A], &views[B], self->mode, &views[C],
                       &options);
}

tropic_status native_gemm_in_slices(PyThreadState **thread, tropic_context *context,
                                    tropic_semiring semiring, const tropic_matrix *a,
                                    const tropic_matrix *b, tropic_mode mode,
                                    const tropic_matrix *c, const tropic_gemm_options *options)
{
    const int64_t lines = c->rows > c->cols ? c->rows : c->cols;
    const double in_a_matrix = (double)c->rows * (double)c->cols * (double)a->cols;
    /* The terms of the first slice: under a second's work in f32. */
    double terms = 0x1p35;
    if (in_a_matrix * (double)c->batch > terms)
        terms *=
            tropic_context_memory(context) == TROPIC_DEVICE ? 256 : tropic_context_threads(context);
    if (c->memory != TROPIC_HOST || in_a_matrix * (double)c->batch <= terms)
        return tropic_gemm(context, semiring, a, b, mode, c, options);

    slicer self = {context, semiring, mode, *options, .by_rows = lines == c->rows};
    const tropic_matrix *const views[VIEWS] = {
        a, b, c, options->witness, options->a_counts, options->b_counts, options->c_counts};
    for (int i = 0; i < VIEWS; i++)
        self.views[i] = views[i] ? *views[i] : (tropic_matrix){0};
    for (int64_t first = 0, line = 0; first < c->batch;) {
        const double share = terms / in_a_matrix, start = omp_get_wtime();
        const int64_t count = (int64_t)fmin(ceil(share * (double)lines), (double)(lines - line));
        const int64_t matrices = line ? 1 : (int64_t)fmin(ceil(share), (double)(c->batch - first));
        const tropic_status status = multiply(&self, first, matrices, line, count);
        if (status != TROPIC_OK)
            return status;
        terms = in_a_matrix * (double)matrices * (double)count / (double)lines *
                seconds_in_a_slice / fmax(omp_get_wtime() - start, 1e-6);
        line = (line + count) % lines;
        first += line ? 0 : matrices;
        PyEval_RestoreThread(*thread);
        const int interrupted = PyErr_CheckSignals();
        *thread = PyEval_SaveThread();
        if (interrupted)
            return TROPIC_STOPPED;
    }
    return TROPIC_OK;
}
