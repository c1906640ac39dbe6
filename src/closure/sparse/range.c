/* Tries ever tighter and dearer bounds. An edge's cost is its weight, turned so that less is
 * better. */
#include "closure/sparse/range.h"

#include "closure/sparse/search/bellman_ford.h"

#include <string.h>

static double magnitude(tropic_weight weight)
{
    return fabs((double)weight.whole);
}

/* A path leaves each vertex once. */
static double sum_of_heaviest(tropic_comm *comm, const tropic_algebra *algebra,
                              const tropic_edges *edges)
{
    const tropic_mark mark = comm->held;
    double *heaviest = tropic_take_array(comm, edges->vertices, sizeof *heaviest), sum = 0;
    for (int64_t e = 0; heaviest && e < edges->count; e++) {
        const tropic_weight weight = tropic_edge_weight(algebra, edges, e);
        const double size = tropic_is_zero(algebra, weight) ? 0 : magnitude(weight);
        double *kept = &heaviest[edges->from[e]];
        *kept = size > *kept ? size : *kept;
    }
    for (int64_t v = 0; heaviest && v < edges->vertices; v++)
        sum += heaviest[v];
    tropic_release(comm, mark);
    return sum;
}

/* Kosaraju's algorithm, which finds the strong components in topological order. */
typedef struct components {
    const tropic_algebra *algebra;
    tropic_csr lists[2];
    int32_t *by_finish, *queue;
    int32_t *root;    /* of each vertex's component, or a state below */
    int64_t *next;    /* edge of the depth-first search */
    double *distance; /* of some path to or from the root */
    double *arrival;  /* the most that a best path can cost when it comes to each vertex */
} components;

enum { UNSEEN = -1, FINISHED = -2, GATHERED = -3 };

static double cost_of(const components *self, tropic_direction direction, int64_t edge)
{
    const tropic_weight weight =
        tropic_weight_at(self->algebra, self->lists[direction].weights, edge);
    return tropic_beats(self->algebra, weight, self->algebra->one) ? 0 : magnitude(weight);
}

static void sort_by_finish(const components *self)
{
    const tropic_csr *out = &self->lists[TROPIC_OUT_EDGES];
    memset(self->root, UNSEEN, (size_t)out->count * sizeof *self->root);
    memcpy(self->next, out->first, (size_t)out->count * sizeof *self->next);
    for (int32_t start = 0, finished = 0; start < out->count; start++) {
        int32_t depth = self->root[start] == UNSEEN;
        self->root[self->queue[0] = start] = FINISHED;
        while (depth > 0) {
            const int32_t v = self->queue[depth - 1];
            if (self->next[v] == out->first[v + 1]) {
                self->by_finish[finished++] = self->queue[--depth];
                continue;
            }
            const int32_t other = out->other[self->next[v]++];
            if (self->root[other] == UNSEEN)
                self->root[self->queue[depth++] = other] = FINISHED;
        }
    }
}

/* Breadth first over the vertices in state `from`. Returns how many it put in the queue. */
static int32_t spread(const components *self, tropic_direction direction, int32_t root,
                      int32_t from, int32_t to)
{
    const tropic_csr *lists = &self->lists[direction];
    int32_t count = 0;
    self->root[self->queue[count++] = root] = to;
    self->distance[root] = 0;
    for (int32_t i = 0; i < count; i++)
        for (int64_t v = self->queue[i], e = lists->first[v]; e < lists->first[v + 1]; e++)
            if (self->root[lists->other[e]] == from) {
                self->root[self->queue[count++] = lists->other[e]] = to;
                self->distance[lists->other[e]] = self->distance[v] + cost_of(self, direction, e);
            }
    return count;
}

/* A best path costs no more than one through the root of each component on its way. */
static double cross_component(const components *self, int32_t root)
{
    const tropic_csr *out = &self->lists[TROPIC_OUT_EDGES];
    double at_root = 0, most = 0;
    const int32_t count = spread(self, TROPIC_IN_EDGES, root, FINISHED, GATHERED);
    for (int32_t i = 0; i < count; i++)
        at_root = fmax(at_root, self->arrival[self->queue[i]] + self->distance[self->queue[i]]);
    spread(self, TROPIC_OUT_EDGES, root, GATHERED, root);
    for (int32_t i = 0; i < count; i++) {
        const int32_t v = self->queue[i];
        most = fmax(most, at_root + self->distance[v]);
        for (int64_t e = out->first[v]; e < out->first[v + 1]; e++)
            if (self->root[out->other[e]] != root)
                self->arrival[out->other[e]] =
                    fmax(self->arrival[out->other[e]],
                         at_root + self->distance[v] + cost_of(self, TROPIC_OUT_EDGES, e));
    }
    return most;
}

static double bound_by_components(tropic_comm *comm, components *self)
{
    const int64_t n = self->lists[TROPIC_OUT_EDGES].count;
    self->by_finish = tropic_take_array(comm, n, sizeof *self->by_finish);
    self->queue = tropic_take_array(comm, n, sizeof *self->queue);
    self->root = tropic_take_array(comm, n, sizeof *self->root);
    self->next = tropic_take_array(comm, n, sizeof *self->next);
    self->distance = tropic_take_array(comm, n, sizeof *self->distance);
    self->arrival = tropic_take_array(comm, n, sizeof *self->arrival);
    double most = 0;
    if (!tropic_works(comm) || !self->lists[TROPIC_OUT_EDGES].first)
        return most;
    sort_by_finish(self);
    for (int64_t i = n - 1; i >= 0; i--)
        if (self->root[self->by_finish[i]] == FINISHED)
            most = fmax(most, cross_component(self, self->by_finish[i]));
    return most;
}

bool tropic_may_overflow(tropic_comm *comm, const tropic_algebra *algebra,
                         const tropic_edges *edges, const tropic_weight_profile *profile,
                         int64_t *cycle_vertex)
{
    if (!tropic_can_overflow(algebra))
        return false;
    /* The margin covers the rounding of the bounds. */
    const double safe = ((double)algebra->highest - 1) * (1 - 0x1p-20),
                 heaviest = fmax(magnitude(profile->best), magnitude(profile->worst));
    const bool adds = algebra->product == TROPIC_OP_PLUS;
    if (adds ? heaviest * (double)edges->vertices <= safe ||
                   sum_of_heaviest(comm, algebra, edges) <= safe
             : heaviest <= 1)
        return false;
    const tropic_mark mark = comm->held;
    components self = {.algebra = algebra};
    TROPIC_DO(comm, tropic_group_edges(algebra, edges, TROPIC_OUT_EDGES, &self.lists[0]));
    const double gain =
        profile->improves ? tropic_greatest_gain(comm, algebra, &self.lists[0], cycle_vertex) : 0;
    if (adds)
        TROPIC_DO(comm, tropic_group_edges(algebra, edges, TROPIC_IN_EDGES, &self.lists[1]));
    const bool fits = adds && gain <= safe && bound_by_components(comm, &self) <= safe;
    tropic_free_csr(&self.lists[0]);
    tropic_free_csr(&self.lists[1]);
    tropic_release(comm, mark);
    return !fits;
}
