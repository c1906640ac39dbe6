/* One path: both ends climb, they meet at the best common ancestor, and each arc on the way unfolds
 * at its middle until only edges are left. */
#include "closure/sparse/tree/rows.h"
#include "core/memory.h"

/* How one end reaches its ancestor at some depth. */
typedef struct climb_step {
    tropic_weight distance;
    int32_t node, before; /* the depth that it comes from */
} climb_step;

struct tropic_path_room {
    int32_t *vertices, *place_of; /* the path so far, and a guess at each node's place in it */
    int32_t *pending;             /* the nodes still to visit, the next one last */
    climb_step steps[];           /* for each end, by depth */
};

static tropic_status provide_room(tropic_solver *solver)
{
    const int64_t n = solver->tree.vertices, height = solver->tree.height;
    struct tropic_path_room *room;
    if (solver->path_room)
        return TROPIC_OK;
    const int64_t bytes = (int64_t)sizeof *room + 2 * height * (int64_t)sizeof(climb_step) +
                          (2 * n + 3 * height) * (int64_t)sizeof(int32_t);
    if (!(room = solver->path_room = tropic_host_zeros(bytes, 1, "a path")))
        return TROPIC_OUT_OF_MEMORY;
    room->vertices = (int32_t *)(room->steps + 2 * height);
    room->place_of = room->vertices + n;
    room->pending = room->place_of + n;
    return TROPIC_OK;
}

/* With `down`, the arcs are those that lead to the node. Ties keep the lowest way, which is a path
 * with no loop. */
static void climb(const tropic_solver *solver, int32_t start, bool down, climb_step *steps)
{
    const tropic_algebra algebra = solver->algebra;
    const tropic_tree *tree = &solver->tree;
    for (int32_t depth = 0; depth < tree->nodes[start].depth; depth++)
        steps[depth].distance = algebra.zero;
    steps[tree->nodes[start].depth] = (climb_step){algebra.one, start, -1};
    for (int32_t v = start; v >= 0; v = tree->nodes[v].parent) {
        const tropic_node node = tree->nodes[v];
        const tropic_weight own = steps[node.depth].distance;
        steps[node.depth].node = v;
        for (int32_t i = 0; !tropic_is_zero(&algebra, own) && i < node.count; i++) {
            const tropic_weight weight = tropic_weight_at(&algebra, solver->factor.arcs.weights,
                                                          (down ? tree->arcs : 0) + node.arc + i);
            const tropic_weight term = tropic_times(&algebra, own, weight);
            climb_step *step = &steps[tree->lists[node.bag + i]];
            if (tropic_beats(&algebra, term, step->distance) && !tropic_is_zero(&algebra, weight))
                *step = (climb_step){term, -1, node.depth};
        }
    }
}

/* Returns the depth of the lowest best meeting, or -1. */
static int32_t meet(const tropic_solver *solver, const climb_step *up, const climb_step *down,
                    int32_t deepest, tropic_weight *best)
{
    const tropic_algebra *algebra = &solver->algebra;
    int32_t found = -1;
    *best = algebra->zero;
    for (int32_t depth = deepest; depth >= 0; depth--) {
        if (up[depth].node != down[depth].node || tropic_is_zero(algebra, up[depth].distance) ||
            tropic_is_zero(algebra, down[depth].distance))
            continue;
        const tropic_weight term = tropic_times(algebra, up[depth].distance, down[depth].distance);
        if (tropic_beats(algebra, term, *best)) {
            *best = term;
            found = depth;
        }
    }
    return found;
}

/* Rounding can make a loop look free, so a node that comes again cuts the path back. */
static int64_t unfold(const tropic_solver *solver, int32_t source, int64_t waiting)
{
    const struct tropic_path_room *room = solver->path_room;
    int64_t length = 1;
    room->vertices[0] = source;
    room->place_of[source] = 0;
    while (waiting > 0) {
        const int32_t next = room->pending[waiting - 1], place = room->place_of[next];
        const int32_t middle =
            solver->factor.arcs
                .middles[tropic_arc_between(&solver->tree, room->vertices[length - 1], next)];
        if (middle > 0) {
            room->pending[waiting++] = middle - 1;
            continue;
        }
        waiting--;
        length = place < length && room->vertices[place] == next ? place : length;
        room->place_of[next] = (int32_t)length;
        room->vertices[length++] = next;
    }
    return length;
}

const int32_t *tropic_tree_path(tropic_comm *comm, tropic_solver *solver, int32_t source,
                                int32_t target, tropic_weight *distance, int64_t *length)
{
    TROPIC_DO(comm, provide_room(solver));
    if (!tropic_works(comm))
        return NULL;
    const tropic_tree *tree = &solver->tree;
    struct tropic_path_room *room = solver->path_room;
    climb_step *up = room->steps, *down = up + tree->height;
    const int32_t from = tree->node_of[source], to = tree->node_of[target];
    const int32_t from_depth = tree->nodes[from].depth, to_depth = tree->nodes[to].depth;
    climb(solver, from, false, up);
    climb(solver, to, true, down);
    const int32_t peak =
        meet(solver, up, down, from_depth < to_depth ? from_depth : to_depth, distance);
    *length = 0;
    if (peak < 0)
        return room->vertices;
    int64_t waiting = 0;
    for (int32_t depth = down[peak].before; depth >= 0; depth = down[depth].before)
        waiting++;
    for (int64_t i = waiting, depth = down[peak].before; depth >= 0; depth = down[depth].before)
        room->pending[--i] = down[depth].node;
    for (int32_t depth = peak; depth != from_depth; depth = up[depth].before)
        room->pending[waiting++] = up[depth].node;
    *length = unfold(solver, from, waiting);
    for (int64_t i = 0; i < *length; i++)
        room->vertices[i] = tree->vertex_of[room->vertices[i]];
    return room->vertices;
}
