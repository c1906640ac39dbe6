#include "closure/sparse/choice.h"

#include "closure/policy.h"
#include "closure/sparse/elimination/core.h"
#include "closure/sparse/search/loops.h"
#include "closure/sparse/search/rows.h"
#include "closure/sparse/table/finish.h"
#include "closure/sparse/tree/rows.h"
#include "core/arithmetic.h"
#include "core/error.h"
#include "core/memory_limit.h"

#include <inttypes.h>

/* Nanoseconds on one core, with elements of four bytes. They are fixed, so that a run repeats. */
static const double SETTLE = 60, RELAX = 3, VISIT = 16, SPREAD = 1.5,                /* searches */
    ORDER_VERTEX = 450, ORDER_EDGE = 50, ORDER_READ = 5, FRONT = 150, FRONT_ARC = 6, /* the tree */
    STEP = 15, STEP_ARC = 2.5, ELIMINATE_VERTEX = 1500, ELIMINATE_ARC = 150, LANE_ARC = 0.06,
                    PRODUCT_UPDATE = 0.02, ROW_ENTRY = 0.7, PLACE_EDGE = 15, PATH_ENTRY = 6;

/* A GPU does products and sweeps as fast as this many cores. */
static const double GPU_CORES = 150;

/* Work that may be wasted gets this share of the best time known without it. */
static const double SPECULATION = 0.35;

typedef struct model {
    tropic_solver *solver;
    const tropic_question *question;
    const tropic_resources *resources;
    double n, m, rows, width; /* the last is an element's size, in fours */
    double holders;           /* ranks that would share a core */
    double cores;             /* of one rank, for products and sweeps */
} model;

static model model_of(tropic_solver *solver, const tropic_question *question,
                      const tropic_resources *resources)
{
    return (model){solver,
                   question,
                   resources,
                   (double)solver->edges.vertices,
                   (double)solver->edges.count,
                   (double)(question->rows * tropic_max(question->nearest_of, 1)),
                   fmax((double)tropic_type_size(solver->algebra.type) / 4, 0.5),
                   resources->ranks,
                   resources->on_device ? GPU_CORES : resources->threads};
}

tropic_resources tropic_resources_of(tropic_comm *comm)
{
    int64_t least[] = {tropic_context_threads(&comm->host), tropic_on_device(comm), 0};
    if (comm->group.ranks > 1)
        least[2] = (int64_t)fmin(tropic_host_memory_left("", 1).bytes, 0x1p62);
    tropic_allreduce(comm, TROPIC_REDUCE_MIN, 3, least);
    return (tropic_resources){comm->group.ranks, (int)least[0], least[1], (double)least[2], 0};
}

static double room_of(const tropic_resources *resources)
{
    return resources->bytes > 0 ? resources->bytes : tropic_host_memory_left("", 1).bytes;
}

static bool fits(const tropic_resources *resources, double bytes)
{
    const double ALWAYS_BYTES = 64 << 20, SHARE = 0.8;
    return (resources->bytes == 0 && bytes <= ALWAYS_BYTES) || bytes <= SHARE * room_of(resources);
}

/* ---- The time of each method ---- */

static double waves(const model *self, double batch)
{
    return ceil(self->rows / batch / self->resources->threads);
}

/* A search jumps about in memory, which costs more as the graph outgrows the caches. */
static double cache_penalty(const model *self, double most)
{
    const double CACHED_VERTICES = 3e5;
    return fmin(1 + self->n / CACHED_VERTICES, most);
}

/* `probed` is what tropic_probe_search found, or else 0. */
static double search_time(const model *self, double probed)
{
    const double cols = (double)self->question->cols;
    const double entries = self->question->distances ? cols * ROW_ENTRY : 0;
    if (!tropic_searches_breadth_first(self->solver, self->question))
        return (self->question->nearest_of ? 1 : waves(self, 1)) *
               ((probed > 0 ? probed : 1) * (self->n * SETTLE + self->m * RELAX) *
                    cache_penalty(self, 2) +
                entries);
    /* A vertex is on the frontier once for each distinct distance from the batch's sources. */
    const double batch = fmin(ceil(self->rows / self->resources->threads), TROPIC_SEARCH_BITS);
    const double visits = fmin(batch, probed > 0 ? 1 + probed / 2 : batch);
    return waves(self, fmax(batch, 1)) *
           (visits * (self->n * VISIT + self->m * SPREAD) * cache_penalty(self, 4) +
            batch * (cols * SPREAD + entries));
}

/* What whole rows cost beyond their sweeps. */
static double whole_rows_time(const model *self)
{
    const double paths = tropic_follows_paths(self->question) ? PATH_ENTRY : 0;
    return self->rows * self->n * (ROW_ENTRY + paths) / self->resources->threads;
}

/* The nearest is one search, but by other methods a row for each source and a pass over them. */
static double merging_time(const model *self)
{
    return (double)self->question->nearest_of * (double)self->question->cols * PATH_ENTRY;
}

static double core_time(const model *self, double core, double arcs)
{
    enum { ENTRIES = 64 }; /* core vertices that a source's climb reaches */
    const double pivots = self->solver->closed_core
                              ? 0
                              : core * core * (core * PRODUCT_UPDATE + 1) / self->resources->ranks;
    const double crossing = core < self->n ? fmin(core, ENTRIES) * core : core;
    return (pivots + self->rows * (2 * arcs + crossing) * LANE_ARC) * self->width / self->cores +
           whole_rows_time(self) + merging_time(self);
}

static double eliminating_time(const model *self, double arcs)
{
    return self->solver->sweeps ? 0 : self->n * ELIMINATE_VERTEX + arcs * ELIMINATE_ARC;
}

/* Without an ordering, all that is known is that the core is no larger than the graph. Asking for
 * the free memory takes as long as a small search, so a time past `rival` is not checked. */
static double elimination_time(const model *self, double rival)
{
    const tropic_solver *solver = self->solver;
    const double core =
        solver->sweeps ? (double)solver->core_count : self->n - (double)solver->narrow_count;
    const double time = (solver->narrow_count ? eliminating_time(self, solver->narrow_arcs) : 0) +
                        (solver->closed_core ? 0 : self->m * PLACE_EDGE) +
                        core_time(self, core, solver->narrow_arcs);
    return time > rival || fits(self->resources, core * core * 4 * self->width / self->holders)
               ? time
               : INFINITY;
}

/* No tree is quicker than this. */
static double least_tree_time(const model *self)
{
    return waves(self, TROPIC_TREE_LANES) * (double)self->question->cols * STEP +
           merging_time(self);
}

static double tree_time(const model *self)
{
    const tropic_tree *tree = &self->solver->tree;
    const bool is_direct =
        tropic_tree_answers(self->solver, self->question) || self->question->nearest_of;
    const double share = is_direct ? (double)self->question->cols / self->n : 1;
    double batch = 0;
    for (int64_t v = 0; v < tree->vertices; v++) {
        const double size = (double)(v - tree->nodes[v].first + 1), count = tree->nodes[v].count;
        const double needed = share * size, climbed = TROPIC_TREE_LANES * size / self->n;
        batch += (needed < 1 ? needed : 1) * (STEP + count * STEP_ARC * self->width) +
                 (climbed < 4 ? climbed : 4) * count;
    }
    const double factoring = self->solver->factor.is_current
                                 ? 0
                                 : (self->n * FRONT + (double)tree->arcs * FRONT_ARC +
                                    tree->updates * PRODUCT_UPDATE * self->width) /
                                       self->resources->threads;
    const double sweeping = self->resources->on_device ? self->rows / TROPIC_TREE_LANES / GPU_CORES
                                                       : waves(self, TROPIC_TREE_LANES);
    if (is_direct && !self->question->predecessors)
        return factoring + sweeping * batch + merging_time(self) +
               self->question->distances * self->rows * (double)self->question->cols * ROW_ENTRY /
                   self->resources->threads;
    return factoring + sweeping * batch + whole_rows_time(self);
}

double tropic_seconds_for(const tropic_solver *solver, tropic_method method,
                          const tropic_question *question, const tropic_resources *resources)
{
    const model self = model_of((tropic_solver *)solver, question, resources);
    return 1e-9 * (method == TROPIC_METHOD_TREE ? tree_time(&self) : search_time(&self, 0));
}

bool tropic_prefers_searching(int64_t vertices, int64_t searches, const tropic_resources *resources)
{
    const double EXTRACT_EDGE = 30, EDGE_BYTES = 48, n = (double)vertices;
    const double cores = resources->ranks * (resources->on_device ? GPU_CORES : resources->threads);
    return EXTRACT_EDGE + RELAX * ceil((double)searches / resources->ranks / resources->threads) <
               n * PRODUCT_UPDATE / cores &&
           fits(resources, EDGE_BYTES * n * n);
}

/* ---- Ordering ---- */

static double ordering_bytes(const tropic_edges *edges)
{
    return 120 * (double)edges->vertices + 28 * (double)edges->count;
}

static bool factor_fits(const tropic_solver *solver, const tropic_resources *resources)
{
    return solver->factor.arcs.weights ||
           fits(resources, tropic_factor_bytes(&solver->tree, solver->algebra.type,
                                               solver->wants_middles, resources->threads));
}

/* Builds the tree, unless its factor would take longer than `time` or cannot fit. The order stays
 * in the arena. */
static tropic_order try_ordering(tropic_comm *comm, tropic_solver *solver,
                                 const tropic_resources *resources, double time)
{
    const double arc_bytes = 2 * (double)tropic_type_size(solver->algebra.type);
    const double threads = resources->threads;
    const tropic_order_limits limits = {
        fits(resources, time / FRONT_ARC * threads * arc_bytes) ? time / FRONT_ARC * threads
                                                                : room_of(resources) / arc_bytes,
        time / PRODUCT_UPDATE * threads, SPECULATION * time / ORDER_READ};
    const tropic_pattern pattern = tropic_take_pattern(comm, &solver->edges);
    if (!tropic_works(comm))
        return (tropic_order){0};
    const tropic_order order = tropic_take_order(comm, &pattern, limits);
    if (!tropic_works(comm))
        return order;
    solver->ordering_allowance = time;
    solver->narrow_count = order.narrow_count;
    solver->narrow_arcs = order.narrow_arcs;
    solver->is_directed = pattern.first[pattern.vertices] > 1.25 * (double)solver->edges.count;
    if (order.count == pattern.vertices)
        tropic_build_tree(comm, &solver->edges, &pattern, order.vertices, &solver->tree);
    if (!tropic_works(comm) || !factor_fits(solver, resources))
        tropic_free_tree(&solver->tree);
    return order;
}

static bool can_order(const tropic_solver *solver)
{
    return solver->edges.vertices + solver->edges.count <= TROPIC_MOST_ORDERED;
}

void tropic_insist_on_tree(tropic_comm *comm, tropic_solver *solver,
                           const tropic_resources *resources, int64_t *cycle_vertex)
{
    const double bytes = ordering_bytes(&solver->edges);
    if (solver->tree.nodes || (solver->sweeps && solver->ordering_allowance == INFINITY))
        return;
    if (!can_order(solver))
        TROPIC_DO(comm, TROPIC_FAIL(TROPIC_UNSUPPORTED,
                                    "the method tree cannot serve this graph: it takes at most %d "
                                    "vertices and edges together",
                                    TROPIC_MOST_ORDERED));
    if (!fits(resources, bytes))
        TROPIC_DO(comm, TROPIC_FAIL(TROPIC_OUT_OF_MEMORY,
                                    "not enough memory: the method tree takes %.1f %s on each rank "
                                    "to order this graph, which has %.1f %s",
                                    TROPIC_SIZE(bytes), TROPIC_SIZE(room_of(resources))));
    const tropic_mark mark = comm->held;
    const tropic_order order = try_ordering(comm, solver, resources, INFINITY);
    const tropic_closure_options narrow = {
        .cycle_vertex = cycle_vertex, .order = order.vertices, .order_count = order.narrow_count};
    if (!solver->tree.nodes && tropic_works(comm))
        tropic_eliminate_to_core(comm, solver, TROPIC_METHOD_ELIMINATION, 0, &narrow);
    tropic_release(comm, mark);
}

/* ---- Choosing ---- */

static double ordering_time(const model *self)
{
    return self->n * ORDER_VERTEX + self->m * ORDER_EDGE;
}

static void order_if_it_pays(tropic_comm *comm, const model *self, double best)
{
    tropic_solver *solver = self->solver;
    const tropic_mark mark = comm->held;
    if (!solver->tree.nodes && best > 4 * solver->ordering_allowance &&
        ordering_time(self) <= SPECULATION * best && can_order(solver) &&
        fits(self->resources, ordering_bytes(&solver->edges)))
        try_ordering(comm, solver, self->resources, best);
    tropic_release(comm, mark);
}

/* The ordering takes every edge as two-way. Elimination does not, and in a graph with few cycles it
 * leaves a far smaller core, which only a trial shows. */
static void eliminate_if_it_pays(tropic_comm *comm, const model *self, double best,
                                 int64_t *cycle_vertex)
{
    tropic_solver *solver = self->solver;
    const double bytes = 200 * (self->n + self->m);
    if (!solver->is_directed || solver->sweeps ||
        eliminating_time(self, solver->narrow_arcs) > SPECULATION * best ||
        !fits(self->resources, bytes))
        return;
    const int64_t limit =
        (int64_t)fmin(cbrt(best * self->cores * self->resources->ranks / PRODUCT_UPDATE),
                      sqrt(room_of(self->resources) * self->holders / (4 * self->width)));
    tropic_learn_range(comm, solver, cycle_vertex);
    tropic_eliminate_to_core(comm, solver, TROPIC_METHOD_AUTO, limit,
                             &(tropic_closure_options){.cycle_vertex = cycle_vertex});
    tropic_recover(comm, TROPIC_OUT_OF_MEMORY);
}

static double probed_search_time(tropic_comm *comm, const model *self)
{
    enum { FEWEST_WAVES = 32 };
    if (tropic_obstacle_to_search(self->solver))
        return INFINITY;
    const double worst = search_time(self, 0);
    const bool matters = tropic_searches_breadth_first(self->solver, self->question)
                             ? ordering_time(self) <= SPECULATION * worst
                             : self->question->cutoff.applies &&
                                   self->rows >= FEWEST_WAVES * self->resources->threads;
    if (matters && !self->question->nearest_of && self->solver->zones.given.vertices > 0 &&
        fits(self->resources, 80 * self->n + 12 * self->m))
        return search_time(self, tropic_probe_search(comm, self->solver, self->question));
    /* A probe would take as long as these searches, and most cutoffs end one early. */
    const double USUAL_REACH = 0.02;
    return self->question->cutoff.applies && self->rows <= TROPIC_FEW_SEARCHES
               ? search_time(self, USUAL_REACH)
               : worst;
}

/* Methods round differently, and break ties between paths differently. */
static bool depends_on_method(const tropic_algebra *algebra, const tropic_question *question)
{
    return tropic_follows_paths(question) ||
           (algebra->is_real && (tropic_accumulates(algebra) || question->tallies));
}

/* Threads must change no bit. So where the method could, the choice is made for a fixed number of
 * them, and for a few ranks as if they were one. */
static void assume_usual_machine(tropic_resources *resources, tropic_question *question)
{
    enum { USUAL_THREADS = 4, FEW_RANKS = 8 };
    resources->threads = USUAL_THREADS;
    if (resources->ranks > FEW_RANKS)
        return;
    question->rows *= question->nearest_of ? 1 : resources->ranks;
    resources->ranks = 1;
}

tropic_method tropic_choose_method(tropic_comm *comm, tropic_solver *solver,
                                   const tropic_question *question,
                                   const tropic_resources *resources,
                                   const tropic_closure_options *options)
{
    const tropic_method asked =
        options->method != TROPIC_METHOD_AUTO ? options->method : solver->method;
    if (question->nearest_of && question->predecessors)
        return TROPIC_METHOD_DIJKSTRA;
    if (options->order)
        return options->order_count ? TROPIC_METHOD_ELIMINATION : TROPIC_METHOD_DENSE;
    if (asked != TROPIC_METHOD_AUTO)
        return asked;
    tropic_resources machine = *resources;
    tropic_question scaled = *question;
    if (depends_on_method(&solver->algebra, question))
        assume_usual_machine(&machine, &scaled);
    model self = model_of(solver, &scaled, &machine);
    self.holders = resources->ranks;
    /* Searches so far count too, so that many small questions come to pay for a tree. */
    const double searching = probed_search_time(comm, &self), search = searching + solver->searched;
    order_if_it_pays(comm, &self, fmin(search, elimination_time(&self, search)));
    if (!tropic_agree(comm))
        return TROPIC_METHOD_AUTO;
    const double tree = solver->tree.nodes ? tree_time(&self) : INFINITY;
    const double rival = fmin(search, tree);
    eliminate_if_it_pays(comm, &self, fmin(rival, elimination_time(&self, rival)),
                         options->cycle_vertex);
    const double elimination = elimination_time(&self, rival);
    if (tree < INFINITY && tree <= elimination &&
        tree <= (solver->factor.is_current ? searching : search))
        return TROPIC_METHOD_TREE;
    if (searching < INFINITY && (solver->closed_core ? searching : search) <= elimination) {
        solver->searched += fmax(searching - least_tree_time(&self), 0);
        return TROPIC_METHOD_DIJKSTRA;
    }
    return TROPIC_METHOD_AUTO;
}
