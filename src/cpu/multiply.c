#include "core/product.h"
#include "cpu/entries.h"
#include "cpu/loops.h"
#include "cpu/team.h"

static void multiply_row(const void *job, int64_t task, int thread)
{
    (void)thread;
    const tropic_product *all = job;
    const tropic_product one = tropic_product_matrices(all, task / all->c.rows, 1);
    const tropic_product row = tropic_product_block(&one, task % all->c.rows, 0, 1, all->c.cols);
    tropic_loops_of(row.c.type)->multiply(&row);
}

tropic_status tropic_cpu_multiply(tropic_context *context, int64_t count,
                                  const tropic_product *products)
{
    for (const tropic_product *product = products; product < products + count; product++) {
        const int64_t rows = product->c.rows * product->c.batch;
        const double terms = (double)(rows * product->c.cols) * (double)product->a.cols;
        tropic_team_run(tropic_team_size(context, terms), rows, multiply_row, product);
    }
    return TROPIC_OK;
}
