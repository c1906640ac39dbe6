/* The public cycle mean: the best of the strongly connected components' ratios. */
#include "closure/edges.h"
#include "core/arithmetic.h"
#include "core/check.h"
#include "cycles/components.h"
#include "cycles/howard.h"

#include <inttypes.h>
#include <string.h>

typedef struct analysis {
    tropic_event_graph graph;
    tropic_components components;
    tropic_howard critical; /* as it stood after the best component */
    int32_t *cycle;
    double *times; /* of each component */
    tropic_cycle_report report;
} analysis;

static void find_deadlock(tropic_comm *comm, analysis *self)
{
    const tropic_timed_csr *out = &self->graph.out;
    const tropic_mark mark = comm->held;
    const tropic_components empty = tropic_take_components(comm, &self->graph, true);
    for (int32_t v = 0; v < self->graph.vertices && tropic_works(comm); v++)
        for (int64_t a = out->first[v]; a < out->first[v + 1]; a++)
            if (out->arcs[a].tokens == 0 && empty.of[out->arcs[a].other] == empty.of[v]) {
                self->report.deadlock_vertex = v;
                tropic_note(
                    comm,
                    TROPIC_FAIL(
                        TROPIC_DEADLOCK,
                        "vertex %d lies on a cycle with no token, so its event never happens", v));
            }
    tropic_release(comm, mark);
}

static void solve_components(analysis *self, tropic_howard *howard)
{
    const tropic_components *all = &self->components;
    const tropic_timed_csr *out = &self->graph.out;
    for (int32_t c = 0; c < all->count && !howard->stopped; c++) {
        tropic_solve_component(howard, all->members + all->first[c],
                               all->first[c + 1] - all->first[c]);
        if (tropic_ratio_exceeds(&self->graph, howard->ratio, self->critical.ratio)) {
            self->critical = *howard;
            memcpy(self->cycle, howard->cycle, (size_t)howard->length * sizeof *self->cycle);
        }
        double time = self->times[c] = howard->ratio.tokens ? howard->ratio.value : -INFINITY;
        for (int32_t i = all->first[c]; c > 0 && i < all->first[c + 1]; i++)
            for (int64_t a = out->first[all->members[i]]; a < out->first[all->members[i] + 1]; a++)
                time = fmax(time, self->times[all->of[out->arcs[a].other]]);
        self->times[c] = time;
    }
    self->critical.iterations = howard->iterations;
}

static tropic_status state_value(analysis *self)
{
    const tropic_ratio *ratio = &self->critical.ratio;
    if (self->graph.is_exact && ratio->tokens) {
        int64_t divisor = ratio->tokens;
        for (int64_t rest =
                 (int64_t)((ratio->weight < 0 ? -ratio->weight : ratio->weight) % divisor);
             rest;) {
            const int64_t next = divisor % rest;
            divisor = rest;
            rest = next;
        }
        const __int128 numerator = ratio->weight / divisor;
        if (numerator > INT64_MAX || numerator < -INT64_MAX)
            return TROPIC_FAIL(TROPIC_OVERFLOW, "the mean's numerator does not fit i64; use f64");
        self->report.numerator = (int64_t)numerator * (int64_t)self->graph.scale;
        self->report.denominator = ratio->tokens / divisor;
    }
    self->report.value = self->graph.scale * (ratio->tokens ? ratio->value : -INFINITY) + 0;
    self->report.length = self->critical.length;
    return TROPIC_OK;
}

/* With no cycle the eigenvalue is the zero, and a vertex that no edge enters gives a vector. */
static void state_eigenvector(analysis *self, double *vector)
{
    const tropic_event_graph *graph = &self->graph;
    tropic_howard *howard = &self->critical;
    const bool has_cycle = howard->ratio.tokens > 0;
    if (has_cycle)
        tropic_solve_upstream(howard, self->cycle);
    for (int32_t v = 0; v < graph->vertices; v++) {
        double entry = !has_cycle && graph->in.first[v] == graph->in.first[v + 1] ? 0 : -INFINITY;
        if (has_cycle && howard->set_of[v]) {
            const tropic_bias bias = tropic_bias_of(howard, graph->is_exact, v);
            entry = graph->is_exact ? (double)((long double)bias.whole / howard->ratio.tokens)
                                    : bias.real;
        }
        vector[v] = graph->scale * entry + 0;
    }
}

static tropic_status report_stop(void)
{
    return TROPIC_FAIL(TROPIC_STOPPED, "the callback stopped it");
}

static void analyse(tropic_comm *comm, analysis *self, const tropic_cycle_options *options)
{
    if (tropic_works(comm) && self->graph.has_empty_arc)
        find_deadlock(comm, self);
    self->components = tropic_take_components(comm, &self->graph, false);
    self->cycle = tropic_take_array(comm, self->graph.vertices, sizeof *self->cycle);
    self->times = tropic_take_array(comm, self->components.count, sizeof *self->times);
    tropic_howard howard = tropic_take_howard(comm, &self->graph, self->components.of, options);
    if (!tropic_works(comm))
        return;
    solve_components(self, &howard);
    tropic_note(comm, howard.stopped ? report_stop() : state_value(self));
    if (!tropic_works(comm))
        return;
    if (options->cycle)
        memcpy(options->cycle, self->cycle, (size_t)self->report.length * sizeof *self->cycle);
    for (int32_t v = 0; options->cycle_times && v < self->graph.vertices; v++)
        options->cycle_times[v] = self->graph.scale * self->times[self->components.of[v]] + 0;
    if (options->eigenvector)
        state_eigenvector(self, options->eigenvector);
    if (self->critical.stopped)
        tropic_note(comm, report_stop());
    self->report.iterations = self->critical.iterations;
}

static tropic_status check_arguments(tropic_semiring semiring, const tropic_edges *edges,
                                     const tropic_cycle_report *report)
{
    tropic_cycle_report known;
    TROPIC_TRY(tropic_check_present("report", report));
    TROPIC_TRY(tropic_read_options("report", report, &known, sizeof known));
    TROPIC_TRY(tropic_check_edges(semiring, edges));
    if (tropic_product_of(semiring) != TROPIC_OP_PLUS)
        return TROPIC_FAIL(TROPIC_UNSUPPORTED, "a cycle mean needs max-plus or min-plus, not %s",
                           tropic_semiring_name(semiring));
    return TROPIC_OK;
}

static void find_mean(tropic_comm *comm, tropic_semiring semiring, const tropic_edges *edges,
                      const tropic_cycle_options *options, tropic_cycle_report *report)
{
    tropic_cycle_options known = TROPIC_CYCLE_OPTIONS_INIT;
    TROPIC_DO(comm, check_arguments(semiring, edges, report));
    TROPIC_DO(comm, tropic_read_options("options", options, &known, sizeof known));
    tropic_comm_drain(comm);
    if (!tropic_works(comm))
        return;
    analysis self = {tropic_take_event_graph(comm, semiring, edges, known.tokens),
                     .report = TROPIC_CYCLE_REPORT_INIT};
    analyse(comm, &self, &known);
    self.report.size = report->size;
    if (comm->status == TROPIC_OK || comm->status == TROPIC_DEADLOCK)
        memcpy(report, &self.report, (size_t)tropic_min((int64_t)report->size, sizeof *report));
}

tropic_status tropic_cycle_mean(tropic_context *context, tropic_semiring semiring,
                                const tropic_edges *edges, const tropic_cycle_options *options,
                                tropic_cycle_report *report)
{
    tropic_comm comm;
    tropic_comm_begin(&comm, __func__, context);
    find_mean(&comm, semiring, edges, options, report);
    return tropic_comm_end(&comm);
}

static tropic_status check_matrix(tropic_context *context, const tropic_matrix *a)
{
    TROPIC_TRY(tropic_check_input(context, "a", a));
    TROPIC_TRY(tropic_check_square("a", a));
    if (a->batch != 1)
        return TROPIC_FAIL(TROPIC_INVALID_ARGUMENT, "a->batch is %" PRId64 ", but must be 1",
                           a->batch);
    return TROPIC_OK;
}

/* The zeros too, so that the edges line up with the tokens. */
static tropic_edges take_entries(tropic_comm *comm, const tropic_matrix *a)
{
    const int64_t n = a->rows;
    const tropic_matrix weights = tropic_take_matrix(comm, a->type, TROPIC_HOST, n, n);
    int32_t *from = tropic_take_matrix(comm, TROPIC_I32, TROPIC_HOST, n, n).data;
    int32_t *to = tropic_take_matrix(comm, TROPIC_I32, TROPIC_HOST, n, n).data;
    tropic_comm_drain(comm);
    tropic_move(comm, comm->context, *a, weights);
    if (!tropic_works(comm))
        return (tropic_edges){0};
    for (int32_t i = 0; i < n; i++)
        for (int32_t j = 0; j < n; j++) {
            from[i * n + j] = i;
            to[i * n + j] = j;
        }
    return (tropic_edges){n, n * n, from, to, weights.data, a->type};
}

tropic_status tropic_dense_cycle_mean(tropic_context *context, tropic_semiring semiring,
                                      const tropic_matrix *a, const tropic_cycle_options *options,
                                      tropic_cycle_report *report)
{
    tropic_comm comm;
    tropic_comm_begin(&comm, __func__, context);
    TROPIC_DO(&comm, check_matrix(comm.context, a));
    if (tropic_works(&comm)) {
        const tropic_edges edges = take_entries(&comm, a);
        find_mean(&comm, semiring, &edges, options, report);
    }
    return tropic_comm_end(&comm);
}
