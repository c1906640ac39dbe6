#include "closure/sparse/table/adapters.h"

#include "closure/policy.h"
#include "closure/sparse/table/finish.h"
#include "core/arithmetic.h"
#include "core/view.h"

typedef struct adapter adapter;

/* Takes the inner table's rows, which start at number `first`. */
typedef void row_taker(tropic_comm *comm, const adapter *self, const tropic_answer *rows,
                       int64_t first, const tropic_answer *answer);

struct adapter {
    tropic_table base;
    row_taker *take;
    tropic_answer band; /* the inner table's rows, on the host */
    tropic_finisher finisher;
    tropic_answer best; /* for the nearest */
};

static void fill(tropic_comm *comm, tropic_table *base, const tropic_answer *answer)
{
    const adapter *self = (adapter *)base;
    const bool merges = base->question.nearest_of != base->inner->question.nearest_of;
    const int64_t total = answer->distances.rows * (merges ? base->question.nearest_of : 1);
    for (int64_t first = 0;
         tropic_reduced(comm, TROPIC_REDUCE_MAX, total - first) > 0 && comm->status == TROPIC_OK;) {
        tropic_answer rows = tropic_answer_rows(
            &self->band, 0, tropic_min(self->band.distances.rows, total - first));
        rows.sources = comm->dry ? NULL : answer->sources + first;
        base->inner->fill(comm, base->inner, &rows);
        if (rows.distances.rows > 0 && tropic_works(comm))
            self->take(comm, self, &rows, first, answer);
        if (comm->dry)
            return;
        first += rows.distances.rows;
    }
}

static adapter *new_adapter(tropic_comm *comm, tropic_table *inner, const tropic_question *question,
                            row_taker *take)
{
    if (!inner)
        return NULL;
    const tropic_question *asked = &inner->question;
    const tropic_type type = inner->solver->algebra.type;
    const int64_t rows =
        tropic_host_band_rows(asked->rows, tropic_answer_row_bytes(type, asked), inner->unit);
    adapter *self = tropic_new_table(
        comm, (tropic_table){fill, inner->solver, *question, rows, .inner = inner}, sizeof *self);
    if (!self)
        return NULL;
    self->take = take;
    self->band = tropic_take_answer(comm, type, asked, TROPIC_HOST, rows);
    return self;
}

/* ---- Whole rows ---- */

tropic_question tropic_question_of_whole_rows(const tropic_solver *solver,
                                              const tropic_question *question)
{
    return (tropic_question){question->rows, solver->edges.vertices, .distances = true,
                             .predecessors = tropic_follows_paths(question)};
}

static void take_whole_rows(tropic_comm *comm, const adapter *self, const tropic_answer *rows,
                            int64_t first, const tropic_answer *answer)
{
    const tropic_answer part = tropic_answer_rows(answer, first, rows->distances.rows);
    tropic_finish_rows(comm, &self->finisher, rows, &part);
}

tropic_table *tropic_adapt_whole_rows(tropic_comm *comm, tropic_table *inner,
                                      const tropic_question *question)
{
    adapter *self = new_adapter(comm, inner, question, take_whole_rows);
    if (!self)
        return NULL;
    const int64_t workers = tropic_min(tropic_context_threads(&comm->host), self->base.unit);
    self->finisher = tropic_take_finisher(comm, &inner->solver->algebra, &inner->solver->zones,
                                          &self->base.question, (int)workers);
    return &self->base;
}

/* ---- Other memory ---- */

static void take_copies(tropic_comm *comm, const adapter *self, const tropic_answer *rows,
                        int64_t first, const tropic_answer *answer)
{
    (void)self;
    const tropic_answer part = tropic_answer_rows(answer, first, rows->distances.rows);
    tropic_copy_answer(comm, rows, &part);
}

tropic_table *tropic_adapt_to_device(tropic_comm *comm, tropic_table *inner)
{
    adapter *self = new_adapter(comm, inner, inner ? &inner->question : NULL, take_copies);
    if (!self)
        return NULL;
    self->base.writes_device = true;
    return &self->base;
}

/* ---- The nearest ---- */

tropic_question tropic_question_of_each_source(const tropic_question *question)
{
    tropic_question each = *question;
    each.rows = question->rows * question->nearest_of;
    each.nearest_of = 0;
    each.distances = true;
    each.tallies = each.into_device = false;
    return each;
}

static void take_better(tropic_comm *comm, const adapter *self, const tropic_answer *rows,
                        int64_t first, const tropic_answer *answer)
{
    const tropic_algebra algebra = self->base.solver->algebra;
    const tropic_question *question = &self->base.question;
    const tropic_answer *best = &self->best;
    int32_t *origins = best->origins.data;
    for (int64_t row = 0; row < rows->distances.rows; row++)
        for (int64_t j = 0, at = row * question->cols; j < question->cols; j++, at++) {
            const tropic_weight found = tropic_weight_at(&algebra, rows->distances.data, at);
            if (first + row > 0 &&
                !tropic_beats(&algebra, found, tropic_weight_at(&algebra, best->distances.data, j)))
                continue;
            tropic_store_weight(&algebra, best->distances.data, j, found);
            origins[j] = tropic_is_zero(&algebra, found) ? -1 : (int32_t)(first + row);
            for (int64_t k = 0; k < question->skims; k++)
                ((double *)best->sums.data)[k * question->cols + j] =
                    ((const double *)rows->sums.data)[k * rows->sums.batch_stride + at];
        }
    if (first + rows->distances.rows < question->nearest_of)
        return;
    if (best->tallies)
        *best->tallies =
            tropic_tally_row(algebra.semiring, algebra.type, best->distances.data, question->cols);
    tropic_copy_answer(comm, best, answer);
}

tropic_table *tropic_adapt_to_nearest(tropic_comm *comm, tropic_table *inner,
                                      const tropic_question *question)
{
    adapter *self = new_adapter(comm, inner, question, take_better);
    if (!self)
        return NULL;
    tropic_question kept = *question;
    kept.distances = self->base.writes_device = true;
    self->base.unit = 1;
    self->best = tropic_take_answer(comm, inner->solver->algebra.type, &kept, TROPIC_HOST, 1);
    return &self->base;
}
