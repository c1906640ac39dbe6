/* The public residuations. In max-plus, X[j,c] is the least B[i,c] - A[i,j]. That is no product of
 * the kernels: the other infinity absorbs, and a difference rounded to nearest may break its bound.
 */
#include "core/call.h"
#include "core/check.h"
#include "core/spmm.h"
#include "core/view.h"
#include "cpu/entries.h"
#include "cpu/isa.h"
#include "cpu/sparse/csr.h"
#include "cpu/team.h"
#include "residuation/loops.h"

#include <fenv.h>
#include <inttypes.h>

TROPIC_TYPED_TABLE(tropic_residuation_loops, all_loops, tropic_residuation_loops);

typedef struct problem {
    tropic_semiring semiring;
    tropic_matrix a; /* of a sparse A, only the shape and type */
    const tropic_sparse_matrix *sparse;
    tropic_matrix b, x;
    int parts;
} problem;

static tropic_status check_operand(const char *name, const tropic_matrix *view, tropic_type type)
{
    if (view->memory != TROPIC_HOST || view->batch != 1)
        return TROPIC_FAIL(TROPIC_UNSUPPORTED,
                           "%s is %s, but residuation takes single matrices in host memory", name,
                           view->batch != 1 ? "a batch" : "in device memory");
    return tropic_check_like(name, view, type, name, view);
}

static tropic_status check_problem(tropic_context *context, tropic_semiring semiring,
                                   const tropic_matrix *a, const tropic_matrix *b,
                                   const tropic_matrix *x)
{
    TROPIC_TRY(tropic_check_input(context, "b", b));
    TROPIC_TRY(tropic_check_output(context, "x", x));
    TROPIC_TRY(tropic_check_semiring(semiring, a->type));
    if (tropic_product_of(semiring) != TROPIC_OP_PLUS)
        return TROPIC_FAIL(TROPIC_UNSUPPORTED, "residuation needs max-plus or min-plus, not %s",
                           tropic_semiring_name(semiring));
    const char *const names[] = {"x", "a", "b"};
    const tropic_matrix *const views[] = {x, a, b};
    for (int i = 0; i < 3; i++)
        TROPIC_TRY(check_operand(names[i], views[i], a->type));
    if (b->rows != a->rows || x->rows != a->cols || x->cols != b->cols)
        return TROPIC_FAIL(TROPIC_INVALID_ARGUMENT,
                           "a is %" PRId64 " x %" PRId64 " and x is %" PRId64 " x %" PRId64
                           ", so their product does not match b, which is %" PRId64 " x %" PRId64,
                           a->rows, a->cols, x->rows, x->cols, b->rows, b->cols);
    return tropic_check_apart(3, 1, names, views);
}

/* A row of CSR bounds any rows of X, so there the threads take columns. */
static bool splits_columns(const problem *self)
{
    return self->sparse && !self->sparse->by_columns;
}

static void solve_part(const void *argument, int64_t part, int thread)
{
    enum { GRAIN = 16 };
    (void)thread;
    const problem *self = argument;
    const tropic_residuation_loops *loops = all_loops[self->x.type];
    const bool by_columns = splits_columns(self);
    const int64_t extent = by_columns ? self->x.cols : self->x.rows;
    const int64_t first = tropic_part_start(extent, GRAIN, self->parts, part);
    const int64_t count = tropic_part_start(extent, GRAIN, self->parts, part + 1) - first;
    if (count == 0)
        return;
    const tropic_matrix x = by_columns ? tropic_view_block(self->x, 0, first, self->x.rows, count)
                                       : tropic_view_rows(self->x, first, count);
    /* On x86, <fenv.h> reads one of two modes and sets both, so each is put back. */
    const tropic_fp_mode mode = tropic_fp_set_default();
    const int rounding = fegetround();
    fesetround(self->semiring == TROPIC_MAX_PLUS ? FE_DOWNWARD : FE_UPWARD);
    if (by_columns) {
        const tropic_matrix b = tropic_view_block(self->b, 0, first, self->b.rows, count);
        loops->sparse(self->semiring, self->sparse, 0, b.rows, &b, &x);
    } else if (self->sparse) {
        loops->sparse(self->semiring, self->sparse, first, first + count, &self->b, &self->x);
    } else {
        const tropic_matrix a = tropic_view_block(self->a, 0, first, self->a.rows, count);
        loops->dense(self->semiring, &a, &self->b, &x);
    }
    fesetround(rounding);
    tropic_fp_restore(mode);
    loops->unsign_zeros(&x);
}

static tropic_status solve(tropic_call *call, problem self, const tropic_matrix *b,
                           const tropic_matrix *x)
{
    tropic_context *host;
    TROPIC_TRY(check_problem(call->context, self.semiring, &self.a, b, x));
    TROPIC_TRY(tropic_call_worker(call, TROPIC_HOST, &host));
    tropic_csr csr;
    if (self.sparse)
        TROPIC_TRY(tropic_csr_read(host, self.sparse, &csr));
    if (tropic_view_is_empty(x))
        return TROPIC_OK;
    const tropic_semiring dual =
        self.semiring == TROPIC_MAX_PLUS ? TROPIC_MIN_PLUS : TROPIC_MAX_PLUS;
    TROPIC_TRY(tropic_cpu_fill(host, tropic_zero_of(dual, x->type), x));
    const double entries =
        self.sparse ? (double)self.sparse->count : (double)self.a.rows * (double)self.a.cols;
    self.b = *b;
    self.x = *x;
    self.parts = tropic_team_size(host, entries * (double)x->cols);
    tropic_team_run(self.parts, self.parts, solve_part, &self);
    return TROPIC_OK;
}

tropic_status tropic_residuate(tropic_context *context, tropic_semiring semiring,
                               const tropic_matrix *a, const tropic_matrix *b,
                               const tropic_matrix *x)
{
    tropic_call call;
    tropic_status status = tropic_call_begin(&call, __func__, context);
    if (status == TROPIC_OK)
        status = tropic_check_input(call.context, "a", a);
    if (status == TROPIC_OK)
        status = solve(&call, (problem){semiring, .a = *a}, b, x);
    return tropic_call_end(&call, status);
}

tropic_status tropic_sparse_residuate(tropic_context *context, tropic_semiring semiring,
                                      const tropic_sparse_matrix *a, const tropic_matrix *b,
                                      const tropic_matrix *x)
{
    tropic_call call;
    tropic_status status = tropic_call_begin(&call, __func__, context);
    if (status == TROPIC_OK)
        status = tropic_check_sparse(call.context, a);
    if (status == TROPIC_OK) {
        const tropic_matrix outline = tropic_view(NULL, a->type, a->memory, a->rows, a->cols);
        status = solve(&call, (problem){semiring, outline, .sparse = a}, b, x);
    }
    return tropic_call_end(&call, status);
}
