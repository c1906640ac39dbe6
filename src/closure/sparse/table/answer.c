#include "closure/sparse/table/answer.h"

#include "closure/sparse/elimination/core.h"
#include "closure/sparse/matrix.h"
#include "closure/sparse/table/table.h"
#include "core/arithmetic.h"
#include "core/error.h"
#include "core/view.h"

#include <inttypes.h>

static tropic_matrix view_or_none(const tropic_matrix *view)
{
    return view ? *view : (tropic_matrix){0};
}

static tropic_answer answer_in(const tropic_matrix *distances,
                               const tropic_closure_options *options)
{
    return (tropic_answer){.distances = *distances,
                           .predecessors = view_or_none(options->predecessors),
                           .origins = view_or_none(options->origins),
                           .sums = view_or_none(options->sums)};
}

static tropic_question question_in(const tropic_solver *solver, const tropic_matrix *distances,
                                   const tropic_closure_options *options)
{
    const tropic_answer outputs = answer_in(distances, options);
    const tropic_matrix views[] = {outputs.distances, outputs.predecessors, outputs.origins,
                                   outputs.sums};
    tropic_question question = {distances->rows - options->first_source,
                                distances->cols,
                                options->targets,
                                tropic_cutoff_at(&solver->algebra, options->cutoff),
                                options->nearest_of,
                                options->along,
                                options->sums ? options->sums->batch : 0,
                                .distances = distances->data || tropic_view_is_empty(distances),
                                .predecessors = options->predecessors != NULL,
                                .tallies = options->per_source != NULL};
    for (size_t i = 0; i < sizeof views / sizeof *views; i++)
        question.into_device |= views[i].data && views[i].memory == TROPIC_DEVICE;
    return question;
}

/* The ranks must choose alike, so they all go by the question of the one with the most rows. */
static tropic_method choose_together(tropic_comm *comm, tropic_solver *solver,
                                     tropic_question question, const tropic_resources *resources,
                                     const tropic_closure_options *options)
{
    const int ranks = comm->group.ranks;
    const int64_t busiest =
        tropic_reduced(comm, TROPIC_REDUCE_MAX, question.rows * ranks + comm->group.rank);
    if (!tropic_broadcast_bytes(comm, (int)(busiest % ranks), &question, sizeof question))
        return TROPIC_METHOD_AUTO;
    return tropic_choose_method(comm, solver, &question, resources, options);
}

static const int32_t *take_starts(tropic_comm *comm, const tropic_solver *solver,
                                  const int32_t *sources, int64_t count)
{
    int32_t *starts = tropic_take_array(comm, count, sizeof *starts);
    for (int32_t i = 0; starts && i < count; i++)
        starts[i] = tropic_start_of(&solver->zones, sources ? sources[i] : i);
    return starts;
}

static void store_figures(tropic_comm *comm, const tropic_algebra *algebra,
                          const tropic_tally *tallies, tropic_matrix figures)
{
    const tropic_mark mark = comm->held;
    const tropic_matrix host = tropic_take_matrix(comm, TROPIC_F64, TROPIC_HOST, figures.rows, 3);
    for (int64_t row = 0; row < host.rows && tropic_works(comm); row++)
        tropic_figures_of(algebra, &tallies[row], tropic_view_at(&host, row, 0));
    tropic_move(comm, comm->context, host, figures);
    tropic_release(comm, mark);
}

static void fill_in_rounds(tropic_comm *comm, tropic_table *table, const tropic_matrix *distances,
                           const tropic_closure_options *options)
{
    enum { REPORTS = 64, MOST_UNITS = 16 };
    const int64_t total = distances->rows;
    const int64_t round =
        options->progress ? table->unit * tropic_min(1 + total / REPORTS / table->unit, MOST_UNITS)
                          : total;
    tropic_answer all = answer_in(distances, options);
    all.sources = take_starts(comm, table->solver, options->sources,
                              total * tropic_max(options->nearest_of, 1));
    if (options->per_source)
        all.tallies = tropic_take_array(comm, total, sizeof *all.tallies);
    for (int64_t done = options->first_source;
         tropic_reduced(comm, TROPIC_REDUCE_MAX, total - done) > 0 && tropic_works(comm);) {
        const int64_t count = tropic_min(round, total - done);
        const tropic_answer rows = tropic_answer_rows(&all, done, count);
        table->fill(comm, table, &rows);
        if (options->per_source)
            store_figures(comm, &table->solver->algebra, rows.tallies,
                          tropic_view_rows(*options->per_source, done, count));
        done += count;
        if (tropic_agree(comm) && count > 0 && options->progress &&
            options->progress(TROPIC_PHASE_SOURCES, done, total, options->user_data) &&
            done < total)
            tropic_note(comm,
                        TROPIC_FAIL(TROPIC_STOPPED,
                                    "the callback stopped it after %" PRId64 " of %" PRId64 " rows",
                                    done, total));
    }
}

void tropic_answer_call(tropic_comm *comm, tropic_solver *solver, const tropic_matrix *distances,
                        const tropic_closure_options *options)
{
    const tropic_question question = question_in(solver, distances, options);
    TROPIC_DO(comm, tropic_check_question(&solver->algebra, solver->weights.improves, &question));
    const tropic_resources resources = tropic_resources_of(comm);
    /* Only a core has pivots to go on with. */
    const bool resumes = options->first_pivot > 0 && options->method <= TROPIC_METHOD_ELIMINATION &&
                         !(question.nearest_of && question.predecessors);
    tropic_method method =
        resumes ? options->method : choose_together(comm, solver, question, &resources, options);
    if (!tropic_agree(comm))
        return;
    method = tropic_prepare_method(comm, solver, method, &resources, options);
    tropic_ready_method(comm, solver, method, &question, options->cycle_vertex);
    if (!tropic_agree(comm))
        return;
    if (options->method_used)
        *options->method_used = method;
    if (tropic_uses_core(solver, method)) {
        const bool is_plain =
            tropic_asks_whole_rows(solver, &question) && question.distances && !question.tallies;
        if (!solver->is_kept && tropic_reduced(comm, TROPIC_REDUCE_MIN, is_plain)) {
            tropic_close_graph(comm, solver, distances, options);
            return;
        }
        tropic_keep_closed_core(comm, solver, options);
    }
    tropic_table *table = tropic_open_table(comm, solver, method, &question);
    if (table)
        fill_in_rounds(comm, table, distances, options);
    tropic_close_table(table);
}
