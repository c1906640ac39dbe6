#include "closure/dense/product.h"

#include "closure/dense/share.h"
#include "core/arithmetic.h"
#include "core/product.h"
#include "core/view.h"

void tropic_multiply_step(tropic_comm *comm, tropic_product_kind kind, tropic_product product,
                          const tropic_panel_origin *origin)
{
    tropic_context *context = comm->context;
    if (kind == TROPIC_SPARSE_A) {
        if (!tropic_view_is_empty(&product.c))
            TROPIC_DO(comm, context->backend->closure->multiply_sparse(
                                context, product.semiring, &product.a, &product.b, &product.c));
        return;
    }
    if (kind == TROPIC_HOLLOW_B) {
        if (origin->room.data) {
            const tropic_matrix panel = product.b;
            product.b = tropic_view_reshaped(origin->room, panel.rows, panel.cols);
            tropic_move(comm, context, panel, product.b);
        }
        tropic_fill_diagonal(comm, &origin->distribution, origin->part, origin->window,
                             tropic_zero_of(product.semiring, product.b.type), product.b);
    }
    tropic_multiply_locally(comm, context, &product);
}

static void multiply_serially(tropic_comm *comm, const tropic_dist_product *asked)
{
    const tropic_matrix *b = &asked->b.local;
    const tropic_product whole = {.semiring = asked->semiring,
                                  .a = asked->a.local,
                                  .b = *b,
                                  .c = asked->c.local,
                                  .witness = asked->witness};
    const bool copies = asked->kind == TROPIC_HOLLOW_B;
    const int64_t width = copies ? asked->width : b->rows;
    tropic_panel_origin origin = {tropic_distribution_on(0, b->rows, b->cols),
                                  .window.cols = b->cols};
    if (copies)
        origin.room = tropic_take_matrix(comm, b->type, tropic_own_memory(comm), width, b->cols);
    for (int64_t first = 0; first < b->rows && tropic_works(comm); first += width) {
        origin.window.row = first;
        origin.window.rows = tropic_min(width, b->rows - first);
        tropic_product step = tropic_product_terms(&whole, first, origin.window.rows);
        step.accumulate = first > 0;
        step.merge_witness = first > 0 && whole.witness.data;
        tropic_multiply_step(comm, asked->kind, step, &origin);
    }
}

void tropic_multiply_dist(tropic_comm *comm, const tropic_dist_product *product)
{
    const tropic_mark mark = comm->held;
    tropic_context *context = comm->context;
    if (product->kind == TROPIC_SPARSE_A)
        comm->context = tropic_owner_of(comm, product->b.local.memory);
    if (comm->group.ranks > 1)
        comm->group.summa(comm, product);
    else
        multiply_serially(comm, product);
    comm->context = context;
    tropic_agree(comm);
    tropic_recycle(comm, mark);
}
