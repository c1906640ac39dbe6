/* The symbolic phase: from an order to the tree, its supernodes and their lists. */
#include "closure/sparse/tree/tree.h"

#include "core/arithmetic.h"
#include "core/memory.h"

#include <stdlib.h>
#include <string.h>

enum { NONE = -1 };

static void *keep(tropic_comm *comm, int64_t count, size_t item_bytes)
{
    void *array =
        tropic_works(comm) ? tropic_host_array(count, item_bytes, "the elimination tree") : NULL;
    if (!array)
        tropic_note(comm, TROPIC_OUT_OF_MEMORY);
    return array;
}

/* Liu's algorithm, on places in the order. `root` leads from each towards its subtree's root. */
static void find_parents(const tropic_pattern *pattern, const int32_t *order, int32_t *place_of,
                         int32_t *parent, int32_t *root)
{
    for (int32_t k = 0; k < pattern->vertices; k++)
        place_of[order[k]] = k;
    for (int32_t k = 0; k < pattern->vertices; k++) {
        parent[k] = root[k] = NONE;
        for (int32_t e = pattern->first[order[k]]; e < pattern->first[order[k] + 1]; e++)
            for (int32_t at = place_of[pattern->other[e]], next; at < k; at = next) {
                next = root[at];
                root[at] = k;
                if (next == NONE)
                    next = parent[at] = k;
            }
    }
}

/* The child that was eliminated last comes just before its parent, whose supernode it may join. */
static void number_nodes(tropic_comm *comm, const tropic_pattern *pattern, const int32_t *order,
                         tropic_tree *tree)
{
    const int32_t n = pattern->vertices;
    const tropic_mark mark = comm->held;
    int32_t *parent = tropic_take(comm, TROPIC_HOST, 3 * (int64_t)n * (int64_t)sizeof *parent);
    if (!tropic_works(comm))
        return;
    int32_t *size = parent + n, *node_at = size + n, end_of_roots = n;
    find_parents(pattern, order, tree->node_of, parent, size);
    memset(size, 0, (size_t)n * sizeof *size);
    for (int32_t k = 0; k < n; k++) {
        size[k]++;
        if (parent[k] != NONE)
            size[parent[k]] += size[k];
    }
    /* Once it has a number, a node's size gives way to the end of the range left for children. */
    for (int32_t k = n - 1; k >= 0; k--) {
        int32_t *end = parent[k] == NONE ? &end_of_roots : &size[parent[k]];
        const int32_t node = *end - 1;
        *end -= size[k];
        size[k] = node_at[k] = tree->node_of[order[k]] = node;
        tree->vertex_of[node] = order[k];
        tree->nodes[node] =
            (tropic_node){.parent = parent[k] == NONE ? NONE : node_at[parent[k]], .first = *end};
    }
    for (int32_t v = n - 1; v >= 0; v--) {
        tropic_node *node = &tree->nodes[v];
        node->depth = node->parent == NONE ? 0 : tree->nodes[node->parent].depth + 1;
        tree->height = tropic_max(tree->height, node->depth + 1);
    }
    tropic_release(comm, mark);
}

/* The edges, grouped by their lower ends. */
typedef struct upward_edge {
    int32_t depth; /* of the upper end */
    int32_t edge;  /* complemented if it runs down */
} upward_edge;

typedef struct builder {
    tropic_tree *tree;
    int32_t *first_edge;
    upward_edge *edges;
    int32_t *by_depth; /* the supernode whose list has that depth; later, the place in it */
    int32_t *supernode_of;
    int64_t capacity;
    int64_t sorted, padding; /* of the open supernode: the sorted start of its list; absent arcs */
} builder;

static void group_edges(builder *self, const tropic_edges *edges)
{
    const tropic_tree *tree = self->tree;
    for (int64_t e = 0; e < edges->count; e++) {
        const int32_t from = tree->node_of[edges->from[e]], to = tree->node_of[edges->to[e]];
        self->first_edge[from < to ? from : to] += from != to;
    }
    for (int64_t v = 0; v < tree->vertices; v++)
        self->first_edge[v + 1] += self->first_edge[v];
    for (int32_t e = 0; e < edges->count; e++) {
        const int32_t from = tree->node_of[edges->from[e]], to = tree->node_of[edges->to[e]];
        tree->arc_of_edge[e] = NONE;
        if (from != to)
            self->edges[--self->first_edge[from < to ? from : to]] =
                (upward_edge){tree->nodes[from < to ? to : from].depth, from < to ? e : ~e};
    }
}

static int deepest_first(const void *x, const void *y)
{
    return *(const int32_t *)y - *(const int32_t *)x;
}

static void close_supernode(builder *self, const tropic_supernode *open)
{
    enum { FEW = 32 };
    tropic_tree *tree = self->tree;
    int32_t *list = tree->lists + open->list;
    if (open->size - self->sorted > FEW)
        qsort(list, (size_t)open->size, sizeof *list, deepest_first);
    for (int64_t i = self->sorted; i < open->size; i++) {
        const int32_t depth = list[i];
        int64_t place = i;
        for (; place > 0 && list[place - 1] < depth; place--)
            list[place] = list[place - 1];
        list[place] = depth;
    }
    for (int32_t k = 0; k < open->pivots; k++) {
        tropic_node *node = &tree->nodes[open->first + k];
        node->arc = tree->arcs;
        node->bag = open->list + k + 1;
        node->count = open->size - k - 1;
        tree->arcs += node->count;
        tree->updates += (double)node->count * node->count;
    }
    tree->widest = tropic_max(tree->widest, open->size);
    tree->list_entries = open->list + open->size;
}

static inline int32_t *add_depth(const builder *self, int32_t supernode, int32_t depth,
                                 int32_t *end)
{
    *end = depth;
    end += self->by_depth[depth] != supernode;
    self->by_depth[depth] = supernode;
    return end;
}

/* Appends what a supernode's list lacks of node v's edges, and of its children from `child` down.
 */
static int32_t add_neighbours(const builder *self, int32_t supernode, int32_t v, int32_t child,
                              int32_t *start)
{
    const tropic_node *nodes = self->tree->nodes;
    int32_t *end = start;
    for (; child >= nodes[v].first; child = nodes[child].first - 1)
        for (int32_t i = 1; i < nodes[child].count; i++)
            end = add_depth(self, supernode, self->tree->lists[nodes[child].bag + i], end);
    for (int32_t e = self->first_edge[v]; e < self->first_edge[v + 1]; e++)
        end = add_depth(self, supernode, self->edges[e].depth, end);
    return (int32_t)(end - start);
}

/* A few absent arcs are a small price for a deeper product. */
static bool can_pad(const tropic_supernode *open, int64_t padding)
{
    enum { NARROWEST = 32, ONE_IN = 16 };
    return padding == 0 || (open->size >= NARROWEST &&
                            padding * ONE_IN <= open->pivots * (open->size - open->pivots / 2L));
}

static void add_node(builder *self, int32_t v)
{
    tropic_tree *tree = self->tree;
    const int32_t last = (int32_t)tree->supernode_count - 1;
    tropic_supernode *open = last >= 0 ? &tree->supernodes[last] : NULL;
    const bool has_child = last >= 0 && tree->nodes[v].first < v;
    if (has_child) {
        const int32_t more = add_neighbours(self, last, v, tree->nodes[v - 1].first - 1,
                                            tree->lists + open->list + open->size);
        const int64_t padding = self->padding + (int64_t)more * open->pivots;
        if (more == 0 || can_pad(open, padding)) {
            self->padding = padding;
            open->size += more;
            open->pivots++;
            return;
        }
    }
    if (last >= 0)
        close_supernode(self, open);
    int32_t *list = tree->lists + tree->list_entries;
    int32_t *end = add_depth(self, last + 1, tree->nodes[v].depth, list);
    end += add_neighbours(self, last + 1, v, v - 1, end);
    tree->supernodes[tree->supernode_count++] =
        (tropic_supernode){tree->list_entries, v, 1, (int32_t)(end - list), NONE};
    self->sorted = has_child ? tree->nodes[v - 1].count : 1;
    self->padding = 0;
}

/* No list is longer than the tree is high, and two may be open. */
static tropic_status make_room(builder *self)
{
    tropic_tree *tree = self->tree;
    const int64_t needed = tree->list_entries + 2 * tree->height + 2;
    if (needed <= self->capacity)
        return TROPIC_OK;
    self->capacity = tropic_max(2 * needed, 6 * tree->vertices);
    int32_t *larger = tropic_host_array(self->capacity, sizeof *larger, "the elimination tree");
    if (!larger)
        return TROPIC_OUT_OF_MEMORY;
    if (tree->lists) {
        const tropic_supernode *open = &tree->supernodes[tree->supernode_count - 1];
        memcpy(larger, tree->lists, (size_t)(open->list + open->size) * sizeof *larger);
    }
    free(tree->lists);
    tree->lists = larger;
    return TROPIC_OK;
}

static tropic_status form_supernodes(builder *self)
{
    tropic_tree *tree = self->tree;
    memset(self->by_depth, NONE, (size_t)tree->height * sizeof *self->by_depth);
    for (int32_t v = 0; v < tree->vertices; v++) {
        TROPIC_TRY(make_room(self));
        add_node(self, v);
        self->supernode_of[v] = (int32_t)tree->supernode_count - 1;
    }
    if (tree->vertices > 0)
        close_supernode(self, &tree->supernodes[tree->supernode_count - 1]);
    return TROPIC_OK;
}

/* Finds where a supernode's edges and its children's bags go in its front. */
static void place_entries(const builder *self, int32_t index)
{
    tropic_tree *tree = self->tree;
    const tropic_supernode supernode = tree->supernodes[index];
    const tropic_node *nodes = tree->nodes;
    for (int32_t i = 0; i < supernode.size; i++)
        self->by_depth[tree->lists[supernode.list + i]] = i;
    for (int32_t k = 0, v = supernode.first; k < supernode.pivots; k++, v++) {
        for (int32_t e = self->first_edge[v]; e < self->first_edge[v + 1]; e++) {
            const upward_edge edge = self->edges[e];
            tree->arc_of_edge[edge.edge < 0 ? ~edge.edge : edge.edge] =
                (edge.edge < 0 ? tree->arcs : 0) + nodes[v].arc + self->by_depth[edge.depth] - k -
                1;
        }
        for (int32_t child = k ? nodes[v - 1].first - 1 : v - 1; child >= nodes[v].first;
             child = nodes[child].first - 1) {
            tree->supernodes[self->supernode_of[child]].parent = index;
            for (int64_t i = nodes[child].bag; i < nodes[child].bag + nodes[child].count; i++)
                tree->places[i] = self->by_depth[tree->lists[i]];
        }
    }
}

void tropic_build_tree(tropic_comm *comm, const tropic_edges *edges, const tropic_pattern *pattern,
                       const int32_t *order, tropic_tree *tree)
{
    const int64_t n = tree->vertices = edges->vertices;
    const tropic_mark mark = comm->held;
    tree->node_of = keep(comm, n, sizeof *tree->node_of);
    tree->vertex_of = keep(comm, n, sizeof *tree->vertex_of);
    tree->nodes = keep(comm, n, sizeof *tree->nodes);
    tree->supernodes = keep(comm, n, sizeof *tree->supernodes);
    tree->arc_of_edge = keep(comm, edges->count, sizeof *tree->arc_of_edge);
    number_nodes(comm, pattern, order, tree);
    builder self = {tree, tropic_take_array(comm, n + 1, sizeof *self.first_edge),
                    tropic_take(comm, TROPIC_HOST, edges->count * (int64_t)sizeof *self.edges),
                    tropic_take_array(comm, tree->height, sizeof *self.by_depth),
                    .supernode_of = tropic_take_array(comm, n, sizeof *self.supernode_of)};
    if (tropic_works(comm)) {
        group_edges(&self, edges);
        tropic_note(comm, form_supernodes(&self));
    }
    tree->places = keep(comm, tree->list_entries, sizeof *tree->places);
    for (int32_t index = 0; index < tree->supernode_count && tropic_works(comm); index++)
        place_entries(&self, index);
    tropic_release(comm, mark);
}

void tropic_free_tree(tropic_tree *tree)
{
    free(tree->node_of);
    free(tree->vertex_of);
    free(tree->nodes);
    free(tree->arc_of_edge);
    free(tree->supernodes);
    free(tree->lists);
    free(tree->places);
    *tree = (tropic_tree){0};
}
