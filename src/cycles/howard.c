/* Each vertex chooses an arc, and its bias is the weight of its path to the root, less the ratio
 * for each token. An iteration lets every vertex choose a better arc. A cycle that this closes has
 * a greater ratio, and becomes the new root's.
 *
 * Floats need no tolerance. The ratio only rises, and while it stands the biases only rise, since
 * rounding is monotone; so no policy comes twice. A cycle that only rounding has closed is undone.
 */
#include "cycles/howard.h"

#define INLINE __attribute__((always_inline)) static inline

enum { ROOTED, ADRIFT };
enum { AHEAD = 24 }; /* how far loops prefetch */

/* A vertex that is no member has a bias that no arc can lift to a member's. */
static void dismiss(const tropic_howard *self, int32_t v)
{
    if (self->graph->is_exact)
        self->whole_biases[v] = -3 * ((__int128)1 << 125);
    else
        self->real_biases[v] = -INFINITY;
}

tropic_howard tropic_take_howard(tropic_comm *comm, const tropic_event_graph *graph,
                                 int32_t *set_of, const tropic_cycle_options *options)
{
    const int64_t n = graph->vertices;
    const tropic_howard self = {
        .graph = graph,
        .set_of = set_of,
        .options = options,
        .cycle = tropic_take_array(comm, n, sizeof(int32_t)),
        .whole_biases = tropic_take_array(comm, graph->is_exact ? n : 0, sizeof(__int128)),
        .real_biases = tropic_take_array(comm, graph->is_exact ? 0 : n, sizeof(double)),
        .policy = tropic_take_array(comm, n, sizeof(tropic_timed_arc)),
        .before = tropic_take_array(comm, n, sizeof(tropic_timed_arc)),
        .changed = tropic_take_array(comm, n, sizeof(bool)),
        .successor = tropic_take_array(comm, n, sizeof(int32_t)),
        .waiting = tropic_take_array(comm, n, sizeof(int32_t)),
        .queue = tropic_take_array(comm, n + 1, sizeof(int32_t)),
        .fate = tropic_take_array(comm, n, sizeof(uint8_t))};
    for (int32_t v = 0; v < n && tropic_works(comm); v++)
        dismiss(&self, v);
    return self;
}

bool tropic_ratio_exceeds(const tropic_event_graph *graph, tropic_ratio x, tropic_ratio y)
{
    if (x.tokens == 0 || y.tokens == 0)
        return x.tokens > 0;
    return graph->is_exact ? x.weight * y.tokens > y.weight * x.tokens : x.value > y.value;
}

INLINE tropic_bias extended(bool exact, const tropic_ratio *ratio, const tropic_timed_arc *arc,
                            tropic_bias bias)
{
    if (exact)
        bias.whole += (__int128)arc->weight.whole * ratio->tokens - ratio->weight * arc->tokens;
    else
        bias.real += arc->weight.real - ratio->value * arc->tokens;
    return bias;
}

INLINE void set_bias(const tropic_howard *self, bool exact, int32_t v, tropic_bias bias)
{
    if (exact)
        self->whole_biases[v] = bias.whole;
    else
        self->real_biases[v] = bias.real;
}

INLINE void prefetch_bias(const tropic_howard *self, bool exact, int32_t v)
{
    __builtin_prefetch(exact ? (void *)&self->whole_biases[v] : &self->real_biases[v]);
}

static tropic_ratio ratio_through(const tropic_howard *self, int32_t start)
{
    tropic_ratio ratio = {0};
    int32_t v = start;
    do {
        const tropic_timed_arc *arc = &self->policy[v];
        if (self->graph->is_exact)
            ratio.weight += arc->weight.whole;
        else
            ratio.value += arc->weight.real;
        ratio.tokens += arc->tokens;
        v = arc->other;
    } while (v != start);
    ratio.value =
        (double)((self->graph->is_exact ? (long double)ratio.weight : ratio.value) / ratio.tokens);
    return ratio;
}

typedef struct evaluation {
    tropic_ratio best;
    int32_t on_best; /* -1 if no cycle beats the root's */
    int32_t adrift;  /* vertices that do not reach the root */
} evaluation;

static void consider(const tropic_howard *self, int32_t on_cycle, evaluation *found)
{
    const tropic_ratio ratio = ratio_through(self, on_cycle);
    if (tropic_ratio_exceeds(self->graph, ratio, found->best)) {
        found->best = ratio;
        found->on_best = on_cycle;
    }
}

/* Takes back this iteration's choice. */
static void undo(const tropic_howard *self, int32_t v)
{
    if (self->changed[v])
        self->policy[v] = self->before[v];
    self->changed[v] = false;
}

/* Queues each member before its successor, by peeling off leaves. Unlike walks along the policy,
 * its reads do not wait for each other. Those on a cycle other than the root's are left waiting. */
static int32_t peel(const tropic_howard *self)
{
    int32_t *const waiting = self->waiting, *const queue = self->queue;
    const int32_t *const members = self->members, member_count = self->member_count;
    const int32_t *const successor = self->successor, root = self->root;
    int32_t count = 0;
    for (int32_t i = 0; i < member_count; i++) {
        if (i + 2 * AHEAD < member_count)
            __builtin_prefetch(&waiting[successor[members[i + 2 * AHEAD]]]);
        waiting[successor[members[i]]] += members[i] != root;
    }
    for (int32_t i = 0; i < member_count; i++) {
        queue[count] = members[i];
        count += waiting[members[i]] == 0;
    }
    for (int32_t i = 0; i < count; i++) {
        if (i + 2 * AHEAD < count) {
            __builtin_prefetch(&successor[queue[i + 2 * AHEAD]]);
            __builtin_prefetch(&waiting[successor[queue[i + AHEAD]]]);
        }
        if (queue[i] == root)
            continue;
        const int32_t next = queue[count] = successor[queue[i]];
        count += --waiting[next] == 0;
    }
    return count;
}

INLINE evaluation evaluate_as(const tropic_howard *self, bool exact, bool undoes)
{
    evaluation found = {self->ratio, -1, 0};
    const tropic_howard at = *self; /* a copy, which stores cannot alias */
    for (int32_t i = 0; i < at.member_count; i++) {
        const int32_t v = at.members[i];
        at.successor[v] = at.policy[v].other;
        at.fate[v] = ROOTED;
        set_bias(&at, exact, v, extended(exact, &at.ratio, &at.policy[v], (tropic_bias){0}));
    }
    const int32_t peeled = peel(self);
    const bool all_rooted = peeled == at.member_count;
    for (int32_t i = 0; i < at.member_count && !all_rooted; i++) {
        int32_t v = at.members[i];
        if (at.waiting[v] && !undoes)
            consider(self, v, &found);
        for (; at.waiting[v]; v = at.successor[v]) {
            at.waiting[v] = 0;
            at.fate[v] = ADRIFT;
            if (undoes)
                undo(self, v);
        }
    }
    found.adrift = at.member_count - peeled;
    for (int32_t i = peeled - 1; i >= 0; i--) {
        if (i >= 2 * AHEAD) {
            __builtin_prefetch(&at.successor[at.queue[i - 2 * AHEAD]]);
            prefetch_bias(&at, exact, at.queue[i - AHEAD]);
            prefetch_bias(&at, exact, at.successor[at.queue[i - AHEAD]]);
        }
        const int32_t v = at.queue[i], next = at.successor[v];
        tropic_bias bias = tropic_bias_of(&at, exact, next);
        if (exact)
            bias.whole += at.whole_biases[v];
        else
            bias.real += at.real_biases[v];
        set_bias(&at, exact, v, v == at.root ? (tropic_bias){0} : bias);
        if (all_rooted)
            continue;
        at.fate[v] = v == at.root ? ROOTED : at.fate[next];
        found.adrift += at.fate[v] == ADRIFT;
    }
    if (at.root >= 0 && !undoes && at.fate[at.successor[at.root]] == ROOTED)
        consider(self, at.root, &found);
    return found;
}

/* Sets the biases of all that reach the root. Other cycles are measured, or else undone. */
static evaluation evaluate(const tropic_howard *self, bool undoes)
{
    return self->graph->is_exact ? evaluate_as(self, true, undoes)
                                 : evaluate_as(self, false, undoes);
}

/* Breadth-first search against the arcs, from the rooted members to all that are adrift. It lists
 * the rooted vertices in `queue`, and returns their number. */
static int32_t attach(const tropic_howard *self, bool within_set)
{
    const bool exact = self->graph->is_exact;
    int32_t *const queue = self->queue;
    const tropic_timed_csr *in = &self->graph->in;
    int32_t count = 0;
    for (int32_t i = 0; i < self->member_count; i++)
        if (self->fate[self->members[i]] == ROOTED)
            queue[count++] = self->members[i];
    for (int32_t next = 0; next < count && !(within_set && count == self->member_count); next++) {
        if (next + AHEAD < count) {
            __builtin_prefetch(&in->first[queue[next + AHEAD]]);
            __builtin_prefetch(&in->arcs[in->first[queue[next + AHEAD / 2]]]);
        }
        const int32_t v = queue[next];
        for (const tropic_timed_arc *arc = in->arcs + in->first[v];
             arc < in->arcs + in->first[v + 1]; arc++) {
            const int32_t u = arc->other;
            if (self->fate[u] == ROOTED || (within_set && self->set_of[u] != self->set_of[v]))
                continue;
            self->fate[u] = ROOTED;
            self->policy[u] = (tropic_timed_arc){v, arc->tokens, arc->weight};
            set_bias(self, exact, u,
                     extended(exact, &self->ratio, arc, tropic_bias_of(self, exact, v)));
            queue[count++] = u;
        }
    }
    return count;
}

static void adopt(tropic_howard *self, const evaluation *found)
{
    self->ratio = found->best;
    self->root = found->on_best;
    self->length = 0;
    for (int32_t v = self->root; v != self->root || self->length == 0; v = self->policy[v].other)
        self->cycle[self->length++] = v;
    if (evaluate(self, false).adrift)
        attach(self, true);
}

/* With `at_once`, a better bias counts for the vertices that follow, as in Gauss-Seidel. The sweeps
 * alternate in direction, so that one of two carries news along a line. */
INLINE void improve_as(const tropic_howard *self, bool exact, bool at_once)
{
    const tropic_timed_csr *out = &self->graph->out;
    const tropic_ratio ratio = self->ratio;
    const bool backwards = self->iterations % 2;
    const int64_t arcs = out->first[self->graph->vertices];
    for (int32_t i = 0; i < self->member_count; i++) {
        const int32_t v = self->members[backwards ? self->member_count - 1 - i : i];
        tropic_bias best = tropic_bias_of(self, exact, v);
        const tropic_timed_arc *better = NULL;
        for (int64_t a = out->first[v]; a < out->first[v + 1]; a++) {
            const tropic_timed_arc *arc = &out->arcs[a];
            const int64_t later = backwards ? a - AHEAD : a + AHEAD;
            if (later >= 0 && later < arcs)
                prefetch_bias(self, exact, out->arcs[later].other);
            const tropic_bias bias =
                extended(exact, &ratio, arc, tropic_bias_of(self, exact, arc->other));
            const bool wins = exact ? bias.whole > best.whole : bias.real > best.real;
            better = wins ? arc : better;
            if (exact)
                best.whole = wins ? bias.whole : best.whole;
            else
                best.real = bias.real > best.real ? bias.real : best.real;
        }
        self->changed[v] = better != NULL;
        if (better) {
            self->before[v] = self->policy[v];
            self->policy[v] = *better;
        }
        if (at_once && v != self->root)
            set_bias(self, exact, v, best);
    }
}

static bool has_changed(const tropic_howard *self)
{
    for (int32_t i = 0; i < self->member_count; i++)
        if (self->members[i] != self->root && self->changed[self->members[i]])
            return true;
    return false;
}

static bool must_stop(tropic_howard *self)
{
    enum { VERTICES_BETWEEN_QUESTIONS = 1 << 16 };
    self->unasked += self->member_count;
    if (self->options->stop && self->unasked >= VERTICES_BETWEEN_QUESTIONS) {
        self->unasked = 0;
        self->stopped = self->options->stop(self->options->user_data) != 0;
    }
    return self->stopped;
}

static void iterate(tropic_howard *self, bool ratio_is_final)
{
    /* A choice that rests on one which is then undone could lower a bias, so once that happens
     * the vertices choose independently. */
    for (bool at_once = true; !must_stop(self);) {
        self->iterations++;
        if (self->graph->is_exact)
            improve_as(self, true, at_once);
        else
            improve_as(self, false, at_once);
        evaluation found = evaluate(self, ratio_is_final);
        const bool was_rash = at_once && found.adrift;
        at_once &= !found.adrift;
        while (found.adrift && found.on_best < 0) {
            evaluate(self, true);
            found = evaluate(self, ratio_is_final);
        }
        if (found.on_best >= 0) {
            adopt(self, &found);
            at_once = true;
        } else if (!was_rash && !has_changed(self)) {
            return;
        }
    }
}

void tropic_solve_component(tropic_howard *self, const int32_t *members, int32_t count)
{
    const tropic_timed_csr *out = &self->graph->out;
    self->members = members;
    self->member_count = count;
    self->ratio = (tropic_ratio){0};
    self->root = -1;
    for (int32_t i = 0; i < count; i++) {
        const int32_t v = members[i];
        const tropic_timed_arc *best = NULL;
        for (const tropic_timed_arc *arc = out->arcs + out->first[v];
             arc < out->arcs + out->first[v + 1]; arc++)
            if (self->set_of[arc->other] == self->set_of[v] &&
                (!best || (self->graph->is_exact ? arc->weight.whole > best->weight.whole
                                                 : arc->weight.real > best->weight.real)))
                best = arc;
        if (!best) /* a lone vertex with no self-loop */
            return;
        self->policy[v] = *best;
    }
    const evaluation found = evaluate(self, false);
    adopt(self, &found);
    iterate(self, false);
    for (int32_t i = 0; i < count; i++)
        dismiss(self, members[i]);
}

void tropic_solve_upstream(tropic_howard *self, int32_t *room)
{
    const int64_t n = self->graph->vertices;
    for (int32_t v = 0; v < n; v++)
        self->fate[v] = ADRIFT;
    evaluate(self, true);
    const int32_t solved = self->member_count, count = attach(self, false);
    self->members = room;
    self->member_count = 0;
    for (int32_t v = 0; v < n; v++) {
        self->set_of[v] = self->fate[v] == ROOTED;
        if (self->set_of[v])
            room[self->member_count++] = v;
    }
    if (count > solved)
        iterate(self, true);
}
