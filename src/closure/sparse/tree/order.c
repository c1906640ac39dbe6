/* Approximate minimum degree (Amestoy, Davis and Duff) on a quotient graph. An eliminated vertex
 * becomes an element, which stands for the clique of its neighbours. Vertices with the same
 * neighbours merge into one variable, and go together. */
#include "closure/sparse/tree/order.h"

#include "closure/policy.h"
#include "core/arithmetic.h"

#include <math.h>
#include <string.h>

enum { NONE = -1, ABSORBED = 0 };

/* A variable's list holds its elements and then its variables. An element's holds variables. */
typedef struct entity {
    int32_t start, length, elements;
    int32_t weight; /* a variable's vertices; negated while it is in the new element; else 0 */
    int32_t degree; /* an element's is the weight of its variables */
    int32_t stamp;  /* of an element: the clock plus its weight outside the new one, or ABSORBED */
    int32_t next, previous; /* among those of one degree; in the new element, of one hash */
} entity;

typedef struct quotient {
    int32_t vertices, remaining, least_degree, clock, widest;
    entity *all;
    int32_t *pool;
    int32_t used, capacity;
    int32_t *of_degree, *of_hash;
    int32_t *ring; /* links the vertices of each variable in a circle */
    int64_t reads;
    tropic_order order;
} quotient;

static void enlist(quotient *self, int32_t v, int32_t degree)
{
    entity *variable = &self->all[v];
    variable->degree = degree;
    variable->previous = NONE;
    variable->next = self->of_degree[degree];
    if (variable->next != NONE)
        self->all[variable->next].previous = v;
    self->of_degree[degree] = v;
    self->least_degree = degree < self->least_degree ? degree : self->least_degree;
}

static void delist(quotient *self, const entity *variable)
{
    if (variable->next != NONE)
        self->all[variable->next].previous = variable->previous;
    *(variable->previous == NONE ? &self->of_degree[variable->degree]
                                 : &self->all[variable->previous].next) = variable->next;
}

static void emit(quotient *self, int32_t variable, int32_t weight)
{
    for (int32_t i = 0, v = variable; i < weight; i++, v = self->ring[v])
        self->order.vertices[self->order.count++] = v;
    self->remaining -= weight;
}

/* Closes the gaps in the pool. Each list's first entry makes way for its owner's number. */
static void compact(quotient *self)
{
    int32_t *pool = self->pool, used = 0;
    for (int32_t v = 0; v < self->vertices; v++) {
        entity *owner = &self->all[v];
        if (owner->length > 0) {
            const int32_t head = pool[owner->start];
            pool[owner->start] = ~v;
            owner->start = head;
        }
    }
    for (int32_t at = 0; at < self->used; at++) {
        if (pool[at] >= 0)
            continue;
        entity *owner = &self->all[~pool[at]];
        pool[at] = owner->start;
        owner->start = used;
        memmove(pool + used, pool + at, (size_t)owner->length * sizeof *pool);
        used += owner->length;
        at += owner->length - 1;
    }
    self->used = used;
}

static void absorb(entity *element)
{
    element->stamp = ABSORBED;
    element->length = 0;
}

static int32_t *collect(quotient *self, const int32_t *list, int32_t count, int32_t *end,
                        int32_t *weight)
{
    for (int32_t i = 0; i < count; i++) {
        entity *variable = &self->all[list[i]];
        if (variable->weight <= 0)
            continue;
        *weight += variable->weight;
        variable->weight = -variable->weight;
        delist(self, variable);
        *end++ = list[i];
    }
    return end;
}

/* The pivot becomes an element, and absorbs those that it was in. */
static void form_element(quotient *self, entity *pivot)
{
    if (pivot->elements > 0 && self->capacity - self->used < self->remaining)
        compact(self);
    const int32_t *list = self->pool + pivot->start;
    const int32_t start = pivot->elements > 0 ? self->used : pivot->start;
    int32_t *end = self->pool + start, weight = 0;
    for (int32_t i = 0; i < pivot->elements; i++) {
        entity *element = &self->all[list[i]];
        end = collect(self, self->pool + element->start, element->length, end, &weight);
        absorb(element);
    }
    end = collect(self, list + pivot->elements, pivot->length - pivot->elements, end, &weight);
    pivot->start = start;
    pivot->length = (int32_t)(end - self->pool) - start;
    pivot->degree = weight;
    self->widest = weight > self->widest ? weight : self->widest;
}

/* Finds the weight outside the new element of each element that meets it. */
static void weigh_elements(quotient *self, const int32_t *members, int32_t count)
{
    const int32_t clock = self->clock;
    for (int32_t i = 0; i < count; i++) {
        const entity variable = self->all[members[i]];
        for (int32_t j = 0; j < variable.elements; j++) {
            entity *element = &self->all[self->pool[variable.start + j]];
            const int32_t before =
                element->stamp >= clock ? element->stamp : clock + element->degree;
            element->stamp = element->stamp == ABSORBED ? ABSORBED : before + variable.weight;
        }
        self->reads += variable.length + 1;
    }
}

/* Drops what the new element covers from a member's list, and puts that element first. Returns
 * false if nothing else is left. */
static bool prune(quotient *self, entity *variable, int32_t pivot, uint32_t *hash)
{
    int32_t *list = self->pool + variable->start, kept = 0;
    int64_t outside = 0;
    for (int32_t i = 0; i < variable->elements; i++) {
        entity *element = &self->all[list[i]];
        if (element->stamp <= self->clock) {
            absorb(element);
            continue;
        }
        outside += element->stamp - self->clock;
        *hash += (uint32_t)list[i];
        list[kept++] = list[i];
    }
    const int32_t elements = kept;
    for (int32_t i = variable->elements; i < variable->length; i++) {
        const int32_t other = list[i], weight = self->all[other].weight;
        list[kept] = other;
        kept += weight > 0;
        outside += weight > 0 ? weight : 0;
        *hash += weight > 0 ? (uint32_t)other : 0;
    }
    if (kept == 0)
        return false;
    /* There is room, since the pivot or an element of it has gone. */
    list[kept] = list[elements];
    list[elements] = list[0];
    list[0] = pivot;
    variable->elements = elements + 1;
    variable->length = kept + 1;
    variable->degree = (int32_t)tropic_min(variable->degree, outside);
    return true;
}

static bool has_stamped_list(const quotient *self, const entity *variable, const entity *model)
{
    if (variable->length != model->length || variable->elements != model->elements ||
        variable->previous != model->previous)
        return false;
    for (int32_t i = 1; i < variable->length; i++)
        if (self->all[self->pool[variable->start + i]].stamp != self->clock)
            return false;
    return true;
}

/* Merges the variables of one hash chain that have the same list. */
static void merge_twins(quotient *self, int32_t first)
{
    for (int32_t v = first; v != NONE && self->all[v].next != NONE; v = self->all[v].next) {
        entity *model = &self->all[v];
        for (int32_t i = 1; i < model->length; i++)
            self->all[self->pool[model->start + i]].stamp = self->clock;
        for (int32_t *link = &model->next; *link != NONE;) {
            const int32_t other = *link;
            entity *twin = &self->all[other];
            if (!has_stamped_list(self, twin, model)) {
                link = &twin->next;
                continue;
            }
            *link = twin->next;
            model->weight += twin->weight;
            twin->weight = twin->length = 0;
            const int32_t after = self->ring[v];
            self->ring[v] = self->ring[other];
            self->ring[other] = after;
        }
        self->clock++;
    }
}

static void update_members(quotient *self, int32_t p)
{
    entity *pivot = &self->all[p];
    const int32_t *members = self->pool + pivot->start;
    /* A table of the element's own size stays in the cache. */
    const uint32_t slots = (uint32_t)tropic_min(4 * (int64_t)pivot->length, self->vertices);
    for (int32_t i = 0; i < pivot->length; i++) {
        entity *variable = &self->all[members[i]];
        uint32_t hash = 0;
        if (!prune(self, variable, p, &hash)) {
            emit(self, members[i], -variable->weight);
            pivot->degree += variable->weight;
            variable->weight = variable->length = 0;
            continue;
        }
        variable->previous = (int32_t)((uint64_t)(hash * 0x9e3779b9u) * slots >> 32);
        variable->next = self->of_hash[variable->previous];
        self->of_hash[variable->previous] = members[i];
    }
    self->clock += self->widest + 1;
    for (int32_t i = 0; i < pivot->length; i++) {
        const entity *variable = &self->all[members[i]];
        if (variable->weight < 0) {
            merge_twins(self, self->of_hash[variable->previous]);
            self->of_hash[variable->previous] = NONE;
        }
    }
}

static void eliminate(quotient *self, int32_t p)
{
    entity *pivot = &self->all[p];
    delist(self, pivot);
    emit(self, p, pivot->weight);
    pivot->weight = 0;
    form_element(self, pivot);
    int32_t *members = self->pool + pivot->start, kept = 0;
    weigh_elements(self, members, pivot->length);
    update_members(self, p);
    for (int32_t i = 0; i < pivot->length; i++) {
        entity *variable = &self->all[members[i]];
        if (variable->weight == 0)
            continue;
        variable->weight = -variable->weight;
        const int64_t bound =
            tropic_min((int64_t)variable->degree + pivot->degree, self->remaining);
        enlist(self, members[i], (int32_t)bound - variable->weight);
        members[kept++] = members[i];
    }
    pivot->length = kept;
    self->used = (int32_t)tropic_max(self->used, pivot->start + kept);
    if (self->clock > INT32_MAX - 3 * (int64_t)self->vertices - 2) {
        for (int32_t v = 0; v < self->vertices; v++)
            self->all[v].stamp = self->all[v].stamp != ABSORBED;
        self->clock = 2;
    }
}

/* A hub would be read once for each of its neighbours, so hubs stay out, and go last. */
static bool is_hub(const tropic_pattern *pattern, int32_t v)
{
    enum { FEWEST = 64, TIMES_THE_MEAN = 10 };
    const int64_t n = pattern->vertices, degree = pattern->first[v + 1] - pattern->first[v];
    return degree > FEWEST && degree * degree > n &&
           (degree * n > TIMES_THE_MEAN * (int64_t)pattern->first[n] || degree * degree > 100 * n);
}

static void load(quotient *self, const tropic_pattern *pattern)
{
    memset(self->of_degree, NONE, (size_t)self->vertices * sizeof *self->of_degree);
    memset(self->of_hash, NONE, (size_t)self->vertices * sizeof *self->of_hash);
    for (int32_t v = 0; v < self->vertices; v++) {
        self->all[v] = (entity){.weight = !is_hub(pattern, v), .stamp = 1};
        self->remaining += self->all[v].weight;
        self->ring[v] = v;
    }
    for (int32_t v = 0; v < self->vertices; v++) {
        entity *variable = &self->all[v];
        if (variable->weight == 0)
            continue;
        variable->start = self->used;
        for (int32_t e = pattern->first[v]; e < pattern->first[v + 1]; e++)
            if (self->remaining == self->vertices || self->all[pattern->other[e]].weight)
                self->pool[self->used++] = pattern->other[e];
        variable->length = self->used - variable->start;
        enlist(self, v, variable->length);
    }
}

static int32_t *take_numbers(tropic_comm *comm, int64_t count)
{
    return tropic_take(comm, TROPIC_HOST, count * (int64_t)sizeof(int32_t));
}

static bool eliminate_all(tropic_comm *comm, quotient *self, tropic_order_limits limits)
{
    enum { READS_BETWEEN_POLLS = 1 << 22 };
    tropic_order *order = &self->order;
    double arcs = 0, updates = 0;
    for (int64_t next_poll = READS_BETWEEN_POLLS; self->remaining > 0;) {
        while (self->of_degree[self->least_degree] == NONE)
            self->least_degree++;
        const int32_t pivot = self->of_degree[self->least_degree], before = order->count;
        eliminate(self, pivot);
        const double gone = order->count - before, mean = self->all[pivot].degree + (gone - 1) / 2;
        arcs += gone * mean;
        updates += gone * mean * mean;
        if (order->narrow_count == before && mean * mean <= TROPIC_MOST_SHORTCUTS) {
            order->narrow_count = order->count;
            order->narrow_arcs = arcs;
        }
        if (arcs > limits.arcs || updates > limits.updates || (double)self->reads > limits.reads)
            return self->remaining == 0;
        if (self->reads > next_poll) {
            next_poll = self->reads + READS_BETWEEN_POLLS;
            if (!tropic_carry_on(comm))
                return false;
        }
    }
    return true;
}

tropic_order tropic_take_order(tropic_comm *comm, const tropic_pattern *pattern,
                               tropic_order_limits limits)
{
    const int32_t n = pattern->vertices, entries = pattern->first[n];
    quotient self = {.vertices = n, .clock = 2, .capacity = entries + entries / 2 + 2 * n};
    self.order.vertices = take_numbers(comm, n);
    const tropic_mark mark = comm->held;
    self.all = tropic_take(comm, TROPIC_HOST, n * (int64_t)sizeof *self.all);
    self.pool = take_numbers(comm, self.capacity);
    self.of_degree = take_numbers(comm, n);
    self.of_hash = take_numbers(comm, n);
    self.ring = take_numbers(comm, n);
    if (tropic_works(comm)) {
        load(&self, pattern);
        const bool finished = eliminate_all(comm, &self, limits);
        for (int32_t v = 0; finished && self.order.count < n; v++)
            if (is_hub(pattern, v))
                self.order.vertices[self.order.count++] = v;
    }
    tropic_release(comm, mark);
    return self.order;
}

tropic_pattern tropic_take_pattern(tropic_comm *comm, const tropic_edges *edges)
{
    const int32_t n = (int32_t)edges->vertices;
    int32_t *first = tropic_take_array(comm, n + 1, sizeof *first);
    int32_t *other = take_numbers(comm, 2 * edges->count);
    const tropic_mark mark = comm->held;
    int32_t *seen_by = take_numbers(comm, n);
    if (!tropic_works(comm))
        return (tropic_pattern){0};
    for (int64_t e = 0; e < edges->count; e++) {
        first[edges->from[e]]++;
        first[edges->to[e]]++;
    }
    for (int32_t v = 0; v < n; v++)
        first[v + 1] += first[v];
    for (int64_t e = edges->count - 1; e >= 0; e--) {
        other[--first[edges->from[e]]] = edges->to[e];
        other[--first[edges->to[e]]] = edges->from[e];
    }
    memset(seen_by, NONE, (size_t)n * sizeof *seen_by);
    int32_t kept = 0;
    for (int32_t v = 0; v < n; v++) {
        const int32_t start = first[v];
        first[v] = kept;
        seen_by[v] = v;
        for (int32_t e = start; e < first[v + 1]; e++) {
            const int32_t u = other[e];
            other[kept] = u;
            kept += seen_by[u] != v;
            seen_by[u] = v;
        }
    }
    first[n] = kept;
    tropic_release(comm, mark);
    return (tropic_pattern){n, first, other};
}
