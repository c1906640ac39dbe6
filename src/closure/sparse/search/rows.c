#include "closure/sparse/search/rows.h"

#include "closure/sparse/search/clusters.h"
#include "closure/sparse/search/loops.h"
#include "closure/sparse/table/finish.h"
#include "closure/workers.h"
#include "core/arithmetic.h"
#include "core/view.h"
#include "cpu/isa.h"

#include <string.h>

TROPIC_TYPED_TABLE(tropic_search_loops, all_loops, tropic_search_loops);

typedef struct worker_room {
    tropic_dijkstra_room dijkstra;
    bool is_clear; /* its distances are */
    tropic_frontier_room frontier;
    void *rows;
} worker_room;

typedef struct search_table {
    tropic_table base;
    tropic_search search;
    const int32_t *columns; /* each one's slot */
    tropic_finisher finisher;
    int workers;
    int64_t batch;            /* sources in a task */
    tropic_clusters clusters; /* if there are tasks enough */
    worker_room *rooms;
    const tropic_answer *answer;
} search_table;

const char *tropic_obstacle_to_search(const tropic_solver *solver)
{
    const tropic_algebra *algebra = &solver->algebra;
    if ((algebra->type == TROPIC_U32 || algebra->type == TROPIC_U64) && !solver->weights.is_uniform)
        return "words of bits have no order";
    if (!solver->weights.improves)
        return NULL;
    if (algebra->product == TROPIC_OP_TIMES)
        return algebra->sum == TROPIC_OP_MIN ? "a weight is below 1" : "a weight is above 1";
    return algebra->sum == TROPIC_OP_MIN ? "a weight is negative" : "a weight is positive";
}

bool tropic_searches_breadth_first(const tropic_solver *solver, const tropic_question *question)
{
    /* Its bits for every vertex outweigh a search that is alone, or that ends early. */
    const bool is_small = solver->algebra.sum != TROPIC_OP_OR &&
                          question->rows <= (question->cutoff.applies ? TROPIC_FEW_SEARCHES : 1);
    return solver->weights.is_uniform && !tropic_follows_paths(question) && !is_small;
}

static void *take_for_vertices(tropic_comm *comm, const tropic_solver *solver, size_t item_bytes)
{
    return tropic_take(comm, TROPIC_HOST, (solver->edges.vertices + 1) * (int64_t)item_bytes);
}

static tropic_dijkstra_room take_dijkstra_room(tropic_comm *comm, const tropic_solver *solver,
                                               bool predecessors)
{
    const tropic_algebra *algebra = &solver->algebra;
    const size_t size = tropic_type_size(algebra->type);
    tropic_dijkstra_room room;
    room.distances = take_for_vertices(comm, solver, size);
    room.heap = take_for_vertices(comm, solver, TROPIC_HEAP_ENTRY_BYTES / (size < 8 ? 2 : 1));
    room.predecessors = predecessors ? take_for_vertices(comm, solver, sizeof(int32_t)) : NULL;
    room.places = take_for_vertices(comm, solver, sizeof(int32_t));
    room.settled = take_for_vertices(comm, solver, sizeof(int32_t));
    return room;
}

static void clear_distances(const tropic_solver *solver, const tropic_dijkstra_room *room)
{
    all_loops[solver->algebra.type]->clear(solver->algebra.semiring, room->distances, NULL,
                                           solver->edges.vertices);
}

static tropic_frontier_room take_frontier_room(tropic_comm *comm, const tropic_solver *solver)
{
    tropic_frontier_room room;
    room.seen = take_for_vertices(comm, solver, sizeof *room.seen);
    room.bits = take_for_vertices(comm, solver, sizeof *room.bits);
    room.next = tropic_take_array(comm, solver->edges.vertices, sizeof *room.next);
    room.current = take_for_vertices(comm, solver, sizeof *room.current);
    room.upcoming = take_for_vertices(comm, solver, sizeof *room.upcoming);
    return room;
}

static void search_once(tropic_comm *alone, const void *argument, int64_t task, int worker)
{
    const search_table *self = argument;
    const tropic_algebra *algebra = &self->base.solver->algebra;
    const tropic_search_loops *loops = all_loops[algebra->type];
    const tropic_answer row = tropic_answer_rows(self->answer, task, 1);
    const int64_t n = self->search.out.count;
    worker_room *own = &self->rooms[worker];
    tropic_dijkstra_room room = own->dijkstra;
    const bool in_place = row.distances.data && row.distances.col_stride == 1 &&
                          row.distances.cols == n && !self->base.question.targets;
    if (in_place)
        room.distances = row.distances.data;
    if (in_place || !own->is_clear)
        clear_distances(self->base.solver, &room);
    own->is_clear |= !in_place;
    const int64_t settled = loops->dijkstra(algebra->semiring, &self->search, &room, row.sources,
                                            tropic_max(self->base.question.nearest_of, 1));
    if (settled < 0) {
        tropic_note(alone, tropic_report_overflow(algebra));
        return;
    }
    const bool is_few = settled < n / 8;
    const tropic_found_row found = {
        room.distances,
        room.predecessors,
        self->base.question.targets,
        is_few ? room.settled : NULL,
        settled,
        .is_cut = !tropic_beats(algebra, self->search.cutoff.limit, algebra->one)};
    tropic_finish_row(alone, &self->finisher, worker, &found, &row);
    if (!in_place)
        loops->clear(algebra->semiring, room.distances, found.reached, is_few ? settled : n);
}

static void search_together(tropic_comm *alone, const void *argument, int64_t task, int worker)
{
    const search_table *self = argument;
    const tropic_solver *solver = self->base.solver;
    const worker_room *room = &self->rooms[worker];
    const int64_t first = task * self->batch;
    const int64_t count = tropic_min(self->batch, self->answer->distances.rows - first);
    const tropic_matrix rows =
        tropic_view(room->rows, solver->algebra.type, TROPIC_HOST, count, self->search.slots);
    int32_t places[TROPIC_SEARCH_BITS], sources[TROPIC_SEARCH_BITS];
    for (int64_t i = 0; i < count; i++) {
        places[i] = self->clusters.rows ? self->clusters.rows[first + i] : (int32_t)(first + i);
        sources[i] = self->answer->sources[places[i]];
    }
    if (all_loops[rows.type]->breadth_first(solver->algebra.semiring, &self->search,
                                            &room->frontier, solver->weights.best, sources, count,
                                            rows.data) < 0)
        tropic_note(alone, tropic_report_overflow(&solver->algebra));
    for (int64_t i = 0; i < count && tropic_works(alone); i++) {
        const tropic_answer row = tropic_answer_rows(self->answer, places[i], 1);
        const tropic_found_row found = {tropic_view_at(&rows, i, 0), .columns = self->columns};
        tropic_finish_row(alone, &self->finisher, worker, &found, &row);
    }
}

static void fill(tropic_comm *comm, tropic_table *base, const tropic_answer *answer)
{
    search_table *self = (search_table *)base;
    self->answer = answer;
    if (self->clusters.rows && tropic_works(comm))
        tropic_find_clusters(&self->clusters, &self->search.out, answer->sources,
                             answer->distances.rows, self->batch);
    tropic_run_workers(comm, self->workers, tropic_ceil_div(answer->distances.rows, self->batch),
                       tropic_searches_breadth_first(base->solver, &base->question)
                           ? search_together
                           : search_once,
                       self);
}

/* Numbers the distinct targets, and returns each column's number. */
static const int32_t *want_targets(tropic_comm *comm, const tropic_question *question,
                                   tropic_search *search)
{
    if (!question->targets)
        return NULL;
    int32_t *slot_of = tropic_take(comm, TROPIC_HOST, search->slots * (int64_t)sizeof *slot_of);
    int32_t *columns = tropic_take_array(comm, question->cols, sizeof *columns);
    if (!tropic_works(comm)) {
        search->slots = tropic_min(search->slots, question->cols);
        return NULL;
    }
    memset(slot_of, -1, (size_t)search->slots * sizeof *slot_of);
    search->slot_of = slot_of;
    search->slots = 0;
    for (int64_t j = 0; j < question->cols; j++) {
        int32_t *slot = &slot_of[question->targets[j]];
        columns[j] = *slot = *slot < 0 ? (int32_t)search->slots++ : *slot;
    }
    return columns;
}

static tropic_search search_for(tropic_comm *comm, tropic_solver *solver, tropic_cutoff cutoff)
{
    return (tropic_search){tropic_search_lists(comm, solver), cutoff,
                           .slots = solver->edges.vertices,
                           .is_uniform = solver->weights.is_uniform};
}

tropic_table *tropic_open_search_table(tropic_comm *comm, tropic_solver *solver,
                                       const tropic_question *question)
{
    search_table *self =
        tropic_new_table(comm, (tropic_table){fill, solver, .question = *question}, sizeof *self);
    if (!self)
        return NULL;
    const bool by_bits = tropic_searches_breadth_first(solver, question);
    const int64_t rows = tropic_max(question->rows, 1);
    self->search = search_for(comm, solver, question->cutoff);
    self->columns = want_targets(comm, question, &self->search);
    self->workers = (int)tropic_min(tropic_context_threads(&comm->host), rows);
    self->batch =
        by_bits ? tropic_min(tropic_ceil_div(rows, self->workers), TROPIC_SEARCH_BITS) : 1;
    self->base.unit = self->workers * self->batch;
    if (by_bits && rows >= 4 * self->base.unit)
        self->clusters = tropic_take_clusters(comm, solver->edges.vertices, rows);
    self->finisher = tropic_take_finisher(comm, &solver->algebra, &solver->zones,
                                          &self->base.question, self->workers);
    self->rooms = tropic_take_array(comm, self->workers, sizeof *self->rooms);
    for (int worker = 0; worker < self->workers; worker++) {
        worker_room room = {.rows = NULL};
        if (by_bits) {
            room.frontier = take_frontier_room(comm, solver);
            room.rows = tropic_take_matrix(comm, solver->algebra.type, TROPIC_HOST, self->batch,
                                           self->search.slots)
                            .data;
        } else {
            room.dijkstra = take_dijkstra_room(comm, solver, tropic_follows_paths(question));
        }
        if (self->rooms)
            self->rooms[worker] = room;
    }
    return &self->base;
}

double tropic_probe_search(tropic_comm *comm, tropic_solver *solver,
                           const tropic_question *question)
{
    enum { PROBES = 4 };
    const tropic_algebra *algebra = &solver->algebra;
    const tropic_search_loops *loops = all_loops[algebra->type];
    const tropic_mark mark = comm->held;
    tropic_search search = search_for(comm, solver, question->cutoff);
    search.most_levels = 2L * TROPIC_SEARCH_BITS; /* past which sources share nothing */
    const int64_t n = search.slots;
    int32_t sources[PROBES];
    for (int i = 0; i < PROBES; i++)
        sources[i] = tropic_start_of(
            &solver->zones, (int32_t)(solver->zones.given.vertices * (2 * i + 1) / (2L * PROBES)));
    double found = 0;
    if (tropic_searches_breadth_first(solver, question)) {
        const tropic_frontier_room room = take_frontier_room(comm, solver);
        void *rows = tropic_take_matrix(comm, algebra->type, TROPIC_HOST, PROBES, n).data;
        if (tropic_works(comm))
            found = fabs((double)loops->breadth_first(algebra->semiring, &search, &room,
                                                      solver->weights.best, sources, PROBES, rows));
    } else {
        const tropic_dijkstra_room room = take_dijkstra_room(comm, solver, false);
        for (int i = 0; i < PROBES && tropic_works(comm); i++) {
            clear_distances(solver, &room);
            const int64_t settled =
                loops->dijkstra(algebra->semiring, &search, &room, &sources[i], 1);
            found += (double)(settled < 0 ? n : settled) / (double)(PROBES * n);
        }
    }
    tropic_release(comm, mark);
    return found;
}

const int32_t *tropic_search_path(tropic_comm *comm, tropic_solver *solver, int32_t source,
                                  int32_t target, tropic_weight *distance)
{
    const tropic_algebra *algebra = &solver->algebra;
    tropic_search search = search_for(comm, solver, (tropic_cutoff){0});
    want_targets(comm, &(tropic_question){.cols = 1, .targets = &target}, &search);
    const tropic_dijkstra_room room = take_dijkstra_room(comm, solver, true);
    if (!tropic_works(comm))
        return NULL;
    clear_distances(solver, &room);
    if (all_loops[algebra->type]->dijkstra(algebra->semiring, &search, &room, &source, 1) < 0)
        tropic_note(comm, tropic_report_overflow(algebra));
    *distance = tropic_weight_at(algebra, room.distances, target);
    return room.predecessors;
}
