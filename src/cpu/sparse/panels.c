#include "cpu/sparse/panels.h"

#include "core/arithmetic.h"
#include "core/product.h"
#include "cpu/elementwise/loops.h"
#include "cpu/isa.h"
#include "cpu/sparse/kernels.h"
#include "cpu/team.h"
#include "cpu/tuning.h"

#include <string.h>

TROPIC_KERNEL_TABLE(tropic_sparse_kernels, kernel_table, tropic_sparse_kernels);

const tropic_sparse_kernels *tropic_sparse_kernels_of(tropic_type type)
{
    return kernel_table[tropic_isa_index()][type];
}

size_t tropic_panel_bytes(tropic_type type, int64_t depth)
{
    return (size_t)(depth * tropic_sparse_kernels_of(type)->panel_cols) * tropic_type_size(type);
}

static bool is_reused(const tropic_product *product, const tropic_csr *a)
{
    return a->count / TROPIC_SPARSE_REUSE >= product->b.rows &&
           tropic_panel_bytes(product->b.type, product->b.rows) <= TROPIC_CACHED_PANEL_BYTES;
}

bool tropic_panels_pack(const tropic_product *product, const tropic_csr *a)
{
    const tropic_matrix *b = &product->b;
    return b->col_stride != 1 || b->cols < tropic_sparse_kernels_of(b->type)->lanes ||
           is_reused(product, a);
}

int64_t tropic_balanced_start(const tropic_csr *a, int64_t lines, int64_t parts, int64_t index)
{
    const int64_t origin = tropic_index_at(a->begins, a->wide, 0);
    const int64_t work = tropic_index_at(a->ends, a->wide, lines - 1) - origin + lines;
    const int64_t before = tropic_part_start(work, 1, parts, index);
    int64_t low = 0, high = lines;
    while (low < high) {
        const int64_t line = low + (high - low) / 2;
        if (tropic_index_at(a->begins, a->wide, line) - origin + line < before)
            low = line + 1;
        else
            high = line;
    }
    return low;
}

typedef struct panel_job {
    const tropic_product *product;
    tropic_csr a;
    int64_t width, col_parts, row_parts;
    char *workspace; /* NULL: B is read in place */
} panel_job;

static tropic_matrix pack(const tropic_matrix *b, char *space)
{
    const int64_t pitch = tropic_sparse_kernels_of(b->type)->panel_cols;
    tropic_matrix panel = tropic_view(space, b->type, TROPIC_HOST, b->rows, pitch);
    if (b->cols < pitch)
        memset(space, 0, tropic_panel_bytes(b->type, b->rows));
    const tropic_matrix used = tropic_view_block(panel, 0, 0, b->rows, b->cols);
    tropic_loops_of(b->type)->copy(b, &used);
    return panel;
}

static void run_block(const void *argument, int64_t task, int thread)
{
    const panel_job *job = argument;
    const int64_t i = task % job->row_parts, j = task / job->row_parts % job->col_parts;
    const tropic_product one =
        tropic_product_matrices(job->product, task / job->row_parts / job->col_parts, 1);
    const int64_t top = tropic_balanced_start(&job->a, one.c.rows, job->row_parts, i);
    const int64_t bottom = tropic_balanced_start(&job->a, one.c.rows, job->row_parts, i + 1);
    const int64_t left = j * job->width;
    if (top == bottom)
        return;
    tropic_product block = tropic_product_block(&one, top, left, bottom - top,
                                                tropic_min(job->width, one.c.cols - left));
    if (job->workspace)
        block.b = pack(&block.b, job->workspace +
                                     (size_t)thread * tropic_panel_bytes(one.b.type, one.b.rows));
    tropic_sparse_kernels_of(one.c.type)->multiply(&block, &job->a, top);
}

void tropic_panels_run(int threads, const tropic_product *product, const tropic_csr *a,
                       char *workspace)
{
    const tropic_matrix *c = &product->c;
    const tropic_sparse_kernels *kernels = tropic_sparse_kernels_of(c->type);
    const bool packs = tropic_panels_pack(product, a);
    panel_job job = {.product = product, .a = *a, .width = packs ? kernels->panel_cols : c->cols};
    job.workspace = packs ? workspace : NULL;
    job.col_parts = tropic_ceil_div(c->cols, job.width);
    /* Parts of the rows each pack their own panel, so there are no more than the threads need. */
    const int64_t wanted = packs || threads == 1 ? threads : threads * TROPIC_TASKS_PER_THREAD;
    job.row_parts = tropic_ceil_div(wanted, job.col_parts * c->batch);
    if (is_reused(product, a))
        kernels->bound_values(product->semiring, &job.a, c->rows);
    tropic_team_run(threads, c->batch * job.col_parts * job.row_parts, run_block, &job);
}
