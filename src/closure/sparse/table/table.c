#include "closure/sparse/table/table.h"

#include "closure/sparse/elimination/core.h"
#include "closure/sparse/search/rows.h"
#include "closure/sparse/table/adapters.h"
#include "closure/sparse/tree/rows.h"
#include "closure/sparse/tree/skims.h"
#include "core/error.h"

static bool answers_whole_rows(const tropic_solver *solver, const tropic_question *question)
{
    return tropic_asks_whole_rows(solver, question) && question->distances && !question->tallies;
}

static bool answers_all(const tropic_solver *solver, const tropic_question *question)
{
    (void)solver;
    (void)question;
    return true;
}

static const struct method {
    const char *name;
    /* Whether it needs no adapter for this. Every method gives whole rows. */
    bool (*answers)(const tropic_solver *solver, const tropic_question *question);
    tropic_table *(*open)(tropic_comm *comm, tropic_solver *solver,
                          const tropic_question *question);
} methods[] = {
    [TROPIC_METHOD_AUTO] = {"auto", NULL, NULL},
    [TROPIC_METHOD_DENSE] = {"dense", answers_whole_rows, tropic_open_core_table},
    [TROPIC_METHOD_ELIMINATION] = {"elimination", answers_whole_rows, tropic_open_core_table},
    [TROPIC_METHOD_TREE] = {"tree", tropic_tree_answers, tropic_open_tree_table},
    [TROPIC_METHOD_DIJKSTRA] = {"dijkstra", answers_all, tropic_open_search_table},
};

const char *tropic_method_name(tropic_method method)
{
    return (size_t)method < sizeof methods / sizeof *methods ? methods[method].name : NULL;
}

bool tropic_uses_core(const tropic_solver *solver, tropic_method method)
{
    return method != TROPIC_METHOD_DIJKSTRA &&
           (method != TROPIC_METHOD_TREE || !solver->tree.nodes);
}

tropic_method tropic_prepare_method(tropic_comm *comm, tropic_solver *solver, tropic_method method,
                                    const tropic_resources *resources,
                                    const tropic_closure_options *options)
{
    if (method == TROPIC_METHOD_DIJKSTRA && solver->weights.improving_loop < 0) {
        const char *obstacle = tropic_obstacle_to_search(solver);
        if (obstacle)
            TROPIC_DO(comm, TROPIC_FAIL(TROPIC_UNSUPPORTED,
                                        "the method dijkstra cannot serve this graph in %s: %s",
                                        tropic_semiring_name(solver->algebra.semiring), obstacle));
        return method;
    }
    tropic_learn_range(comm, solver, options->cycle_vertex);
    if (method == TROPIC_METHOD_TREE && !options->order)
        tropic_insist_on_tree(comm, solver, resources, options->cycle_vertex);
    else
        tropic_eliminate_to_core(comm, solver, method, resources->core_limit, options);
    if (method != TROPIC_METHOD_AUTO)
        return method;
    return solver->elimination.eliminated ? TROPIC_METHOD_ELIMINATION : TROPIC_METHOD_DENSE;
}

void tropic_ready_method(tropic_comm *comm, tropic_solver *solver, tropic_method method,
                         const tropic_question *question, int64_t *cycle_vertex)
{
    if (method != TROPIC_METHOD_TREE || tropic_uses_core(solver, method))
        return;
    /* Middles cost little in a light factor, and spare a later path from redoing it. */
    enum { LIGHT_UPDATES = 256 };
    solver->wants_middles |= (question->skims > 0 && tropic_skims_follow_factor(solver)) ||
                             (solver->is_kept && solver->algebra.type != TROPIC_U32 &&
                              solver->algebra.type != TROPIC_U64 &&
                              solver->tree.updates < LIGHT_UPDATES * (double)solver->tree.vertices);
    tropic_factorise(comm, &solver->algebra, &solver->edges, &solver->tree, solver->wants_middles,
                     &solver->factor, cycle_vertex);
}

/* All ranks must stack the same adapters, since those loop together. */
static bool any_rank(tropic_comm *comm, bool says_so)
{
    return tropic_reduced(comm, TROPIC_REDUCE_MAX, says_so);
}

static tropic_table *open_for_host(tropic_comm *comm, tropic_solver *solver,
                                   const struct method *method, const tropic_question *question)
{
    /* An improving round trip would beat a zone's own link. */
    const bool has_round_trips = solver->zones.count > 0 && solver->weights.improves;
    if (!any_rank(comm, has_round_trips || !method->answers(solver, question)))
        return method->open(comm, solver, question);
    if (any_rank(comm, question->nearest_of > 0)) {
        const tropic_question each = tropic_question_of_each_source(question);
        return tropic_adapt_to_nearest(comm, open_for_host(comm, solver, method, &each), question);
    }
    const tropic_question whole = tropic_question_of_whole_rows(solver, question);
    return tropic_adapt_whole_rows(comm, method->open(comm, solver, &whole), question);
}

tropic_table *tropic_open_table(tropic_comm *comm, tropic_solver *solver, tropic_method method,
                                const tropic_question *question)
{
    if (tropic_uses_core(solver, method))
        method = TROPIC_METHOD_ELIMINATION;
    tropic_table *table = open_for_host(comm, solver, &methods[method], question);
    if (any_rank(comm, table && question->into_device && !table->writes_device))
        table = tropic_adapt_to_device(comm, table);
    if (tropic_agree(comm))
        return table;
    tropic_close_table(table);
    return NULL;
}

void tropic_figures_of(const tropic_algebra *algebra, const tropic_tally *tally, double figures[3])
{
    const tropic_weight worst = algebra->sum == TROPIC_OP_MIN ? tally->most : tally->least;
    figures[0] = (double)tally->reached;
    figures[1] =
        algebra->is_real ? (double)tropic_real_sum(tally) : (double)tropic_whole_sum(tally);
    figures[2] = tally->finite == 0 ? NAN : algebra->is_real ? worst.real : (double)worst.whole;
}

tropic_cutoff tropic_cutoff_at(const tropic_algebra *algebra, const double *limit)
{
    if (!limit)
        return (tropic_cutoff){0};
    tropic_weight kept = {.real = algebra->type == TROPIC_F32 ? (float)*limit : *limit};
    if (!algebra->is_real) {
        const double whole = algebra->sum == TROPIC_OP_MIN ? floor(*limit) : ceil(*limit);
        kept.whole = whole >= (double)algebra->highest  ? algebra->highest
                     : whole <= (double)algebra->lowest ? algebra->lowest
                                                        : (int64_t)whole;
    }
    return (tropic_cutoff){
        algebra->sum == TROPIC_OP_OR || tropic_beats(algebra, kept, algebra->zero), kept};
}

static tropic_status cannot(const char *what, const char *why)
{
    return TROPIC_FAIL(TROPIC_UNSUPPORTED, "%s: %s", what, why);
}

tropic_status tropic_check_question(const tropic_algebra *algebra, bool improves,
                                    const tropic_question *question)
{
    const tropic_type type = algebra->type;
    if (algebra->semiring == TROPIC_OR_AND && question->cutoff.applies)
        return cannot("cutoff is not for or-and", "reachability has no distances");
    if ((type == TROPIC_U32 || type == TROPIC_U64) &&
        (question->skims || question->nearest_of || question->tallies))
        return cannot("sums, nearest_of and per_source are not for u32 or u64",
                      "words of bits are no distances");
    if (question->predecessors && question->cutoff.applies && improves)
        return cannot("predecessors cannot go with a cutoff here",
                      "some weights improve a path, which may pass the cutoff and come back");
    if (question->predecessors && question->nearest_of && improves)
        return cannot("predecessors cannot go with nearest_of here",
                      "that takes the method dijkstra, and some weights improve a path");
    return TROPIC_OK;
}
