#include "closure/sparse/table/finish.h"

#include "closure/workers.h"
#include "core/arithmetic.h"
#include "core/view.h"
#include "cpu/team.h"

#include <string.h>

enum { UNKNOWN = -2 }; /* an origin */

static void list_in_edges(tropic_comm *comm, const tropic_edges *edges, tropic_finisher *self)
{
    self->first_in = tropic_take_array(comm, edges->vertices + 1, sizeof *self->first_in);
    self->edges_in = tropic_take_array(comm, edges->count, sizeof *self->edges_in);
    if (!tropic_works(comm))
        return;
    for (int64_t e = 0; e < edges->count; e++)
        self->first_in[edges->to[e]]++;
    for (int64_t v = 0; v < edges->vertices; v++)
        self->first_in[v + 1] += self->first_in[v];
    for (int64_t e = edges->count - 1; e >= 0; e--)
        self->edges_in[--self->first_in[edges->to[e]]] = e;
}

tropic_finisher tropic_take_finisher(tropic_comm *comm, const tropic_algebra *algebra,
                                     const tropic_zones *zones, const tropic_question *question,
                                     int workers)
{
    const tropic_edges edges = tropic_edges_of_zones(zones);
    const int64_t walked = question->skims || question->nearest_of ? edges.vertices : 0;
    tropic_finisher self = {*algebra, zones, .question = question};
    self.columns = tropic_take_matrix(comm, algebra->type, TROPIC_HOST, workers, question->cols);
    self.origins = tropic_take_matrix(comm, TROPIC_I32, TROPIC_HOST, workers, walked);
    self.visited = tropic_take_matrix(comm, TROPIC_I32, TROPIC_HOST, workers, walked);
    self.sums =
        tropic_take_matrix(comm, TROPIC_F64, TROPIC_HOST, workers, walked * question->skims);
    for (int64_t i = 0; i < workers * walked && tropic_works(comm); i++)
        ((int32_t *)self.origins.data)[i] = UNKNOWN;
    if (question->skims)
        list_in_edges(comm, &edges, &self);
    return self;
}

static inline void gather_items(char *to, const char *from, const int32_t *places, int64_t count,
                                int64_t size)
{
    for (int64_t j = 0; j < count; j++)
        memcpy(to + j * size, from + places[j] * size, (size_t)size);
}

static void gather(void *to, const void *from, const int32_t *places, int64_t count, size_t size)
{
    if (to == from)
        return;
    if (!places)
        memcpy(to, from, (size_t)count * size);
    else if (size == 4)
        gather_items(to, from, places, count, 4);
    else if (size == 8)
        gather_items(to, from, places, count, 8);
    else
        gather_items(to, from, places, count, (int64_t)size);
}

/* Follows the best paths of one row, each vertex once. */
typedef struct walker {
    const tropic_finisher *finisher;
    tropic_edges edges;
    const int32_t *predecessors;
    int32_t *origins, *visited;
    double *sums; /* [vertex][skim] */
    int64_t visited_count;
} walker;

/* Of parallel edges, the first of the best. */
static int64_t edge_between(const walker *self, int32_t from, int32_t to)
{
    const tropic_finisher *finisher = self->finisher;
    int64_t best = -1;
    for (int64_t i = finisher->first_in[to]; i < finisher->first_in[to + 1]; i++) {
        const int64_t e = finisher->edges_in[i];
        if (self->edges.from[e] == from &&
            (best < 0 || tropic_beats(&finisher->algebra,
                                      tropic_edge_weight(&finisher->algebra, &self->edges, e),
                                      tropic_edge_weight(&finisher->algebra, &self->edges, best))))
            best = e;
    }
    return best;
}

static void start_at(walker *self, int32_t vertex, int32_t origin)
{
    const int64_t skims = self->finisher->question->skims;
    if (self->origins[vertex] != UNKNOWN)
        return;
    self->origins[self->visited[self->visited_count++] = vertex] = origin;
    for (int64_t k = 0; k < skims; k++)
        self->sums[vertex * skims + k] = origin < 0 ? NAN : 0;
}

static void walk_to(walker *self, int32_t target)
{
    const tropic_question *question = self->finisher->question;
    const int64_t skims = question->skims, given = self->finisher->zones->given.count;
    const int64_t first = self->visited_count;
    int32_t v = target;
    for (; self->origins[v] == UNKNOWN && self->predecessors[v] >= 0; v = self->predecessors[v])
        self->visited[self->visited_count++] = v;
    const int64_t end = self->visited_count;
    start_at(self, v, -1); /* a float that left its range can hide the way */
    for (int64_t i = end - 1; i >= first; v = self->visited[i--]) {
        const int32_t next = self->visited[i];
        const int64_t e = skims ? edge_between(self, v, next) : given;
        self->origins[next] = self->origins[v];
        for (int64_t k = 0; k < skims; k++)
            self->sums[next * skims + k] =
                self->sums[v * skims + k] + (e < given ? question->along[k * given + e] : 0);
    }
}

static int32_t *integer_at(const tropic_matrix *row, int64_t column)
{
    return (int32_t *)row->data + column * row->col_stride;
}

static void follow_paths(const tropic_finisher *finisher, int worker, const tropic_found_row *found,
                         const void *distances, const tropic_answer *row)
{
    const tropic_question *question = finisher->question;
    const tropic_algebra algebra = finisher->algebra;
    const bool walks = question->skims || question->nearest_of;
    walker self = {finisher,
                   tropic_edges_of_zones(finisher->zones),
                   found->predecessors,
                   tropic_view_at(&finisher->origins, worker, 0),
                   tropic_view_at(&finisher->visited, worker, 0),
                   tropic_view_at(&finisher->sums, worker, 0),
                   0};
    for (int32_t i = 0; i < tropic_max(question->nearest_of, 1); i++) {
        /* A zone that is a source starts its own paths, even if another source ties with it. */
        const int32_t start = row->sources[i], zone = tropic_given_vertex(finisher->zones, start);
        if (zone != start)
            found->predecessors[zone] = start;
        if (walks)
            start_at(&self, start, i);
    }
    for (int64_t j = 0; j < question->cols; j++) {
        const int32_t v = tropic_target_of(question, j);
        const bool is_reached = !tropic_is_zero(&algebra, tropic_weight_at(&algebra, distances, j));
        if (row->predecessors.data) {
            const int32_t before =
                is_reached ? tropic_given_vertex(finisher->zones, found->predecessors[v]) : -1;
            *integer_at(&row->predecessors, j) = before == v ? -1 : before;
        }
        if (is_reached && walks)
            walk_to(&self, v);
        if (row->origins.data)
            *integer_at(&row->origins, j) = is_reached ? self.origins[v] : -1;
        for (int64_t k = 0; k < question->skims; k++)
            ((double *)row->sums.data)[k * row->sums.batch_stride + j * row->sums.col_stride] =
                is_reached ? self.sums[v * question->skims + k] : NAN;
    }
    while (self.visited_count > 0)
        self.origins[self.visited[--self.visited_count]] = UNKNOWN;
}

void tropic_finish_row(tropic_comm *alone, const tropic_finisher *finisher, int worker,
                       const tropic_found_row *found, const tropic_answer *row)
{
    const tropic_question *question = finisher->question;
    const tropic_algebra *algebra = &finisher->algebra;
    const bool in_place = row->distances.data && row->distances.col_stride == 1;
    const tropic_matrix columns =
        in_place ? row->distances : tropic_view_rows(finisher->columns, worker, 1);
    /* A tally needs no order, so a small search need not make a whole row. */
    const bool is_listed = found->reached && !found->columns && !finisher->zones->count &&
                           !row->distances.data && !tropic_follows_paths(question);
    const int64_t count = is_listed ? found->reached_count : question->cols;
    gather(columns.data, found->distances, is_listed ? found->reached : found->columns, count,
           tropic_type_size(algebra->type));
    if (question->cutoff.applies && !found->is_cut)
        tropic_cut_row(algebra->semiring, algebra->type, question->cutoff.limit, columns.data,
                       count);
    if (row->tallies)
        *row->tallies = tropic_tally_row(algebra->semiring, algebra->type, columns.data, count);
    if (row->distances.data)
        tropic_move(alone, alone->context, columns, row->distances);
    if (tropic_follows_paths(question))
        follow_paths(finisher, worker, found, columns.data, row);
}

typedef struct rows_job {
    const tropic_finisher *finisher;
    const tropic_answer *whole, *answer;
} rows_job;

static void finish_whole_row(tropic_comm *alone, const void *argument, int64_t index, int worker)
{
    const rows_job *job = argument;
    const tropic_finisher *finisher = job->finisher;
    const tropic_answer whole = tropic_answer_rows(job->whole, index, 1);
    const tropic_answer row = tropic_answer_rows(job->answer, index, 1);
    const tropic_found_row found = {whole.distances.data, whole.predecessors.data,
                                    .columns = finisher->question->targets};
    /* A round trip from a zone is no path, however good it is. */
    const int32_t zone = tropic_given_vertex(finisher->zones, *row.sources);
    if (zone != *row.sources)
        tropic_store_weight(&finisher->algebra, found.distances, zone, finisher->algebra.one);
    tropic_finish_row(alone, finisher, worker, &found, &row);
}

void tropic_finish_rows(tropic_comm *comm, const tropic_finisher *finisher,
                        const tropic_answer *whole, const tropic_answer *answer)
{
    const int64_t rows = answer->distances.rows;
    const int threads =
        tropic_team_size(&comm->host, (double)rows * (double)finisher->question->cols);
    tropic_run_workers(comm, (int)tropic_min(threads, finisher->columns.rows), rows,
                       finish_whole_row, &(rows_job){finisher, whole, answer});
}

typedef struct tally_job {
    tropic_semiring semiring;
    const tropic_answer *rows;
} tally_job;

static void tally_whole_row(const void *argument, int64_t index, int thread)
{
    (void)thread;
    const tally_job *job = argument;
    const tropic_matrix *distances = &job->rows->distances;
    job->rows->tallies[index] = tropic_tally_row(
        job->semiring, distances->type, tropic_view_at(distances, index, 0), distances->cols);
}

void tropic_tally_rows(tropic_comm *comm, const tropic_algebra *algebra, const tropic_answer *rows)
{
    const int64_t count = rows->distances.rows;
    if (tropic_works(comm))
        tropic_team_run(tropic_team_size(&comm->host, (double)count * (double)rows->distances.cols),
                        count, tally_whole_row, &(tally_job){algebra->semiring, rows});
}
