/* Bellman-Ford from all vertices at once, with Tarjan's subtree disassembly: when a vertex
 * improves, all that hangs from it leaves the tree, so a cycle shows as soon as it closes. */
#include "closure/sparse/search/bellman_ford.h"

/* The tree is a ring in preorder, through one more vertex that is its root. */
typedef struct label {
    __int128 cost;
    int32_t before, after;
    int32_t depth; /* 0 outside the tree */
    bool is_queued;
} label;

/* Integer factors are 0 or at least 1, so one improving edge makes its cycle improve. */
static __int128 cost_of(const tropic_algebra *algebra, tropic_weight weight)
{
    if (algebra->product == TROPIC_OP_TIMES)
        return -(int)tropic_beats(algebra, weight, algebra->one);
    return algebra->sum == TROPIC_OP_MIN ? weight.whole : -(__int128)weight.whole;
}

/* Hangs v from `parent`. False if that was in v's own subtree. */
static bool move(label *labels, int32_t v, int32_t parent)
{
    if (labels[v].depth > 0) {
        int32_t end = labels[v].after;
        for (; labels[end].depth > labels[v].depth; end = labels[end].after) {
            if (end == parent)
                return false;
            labels[end].depth = 0;
        }
        labels[labels[v].before].after = end;
        labels[end].before = labels[v].before;
    }
    labels[v].depth = labels[parent].depth + 1;
    labels[v].before = parent;
    labels[v].after = labels[parent].after;
    labels[labels[v].after].before = labels[parent].after = v;
    return true;
}

/* Returns a vertex on an improving cycle, or -1. */
static int32_t settle(const tropic_algebra *algebra, const tropic_csr *out, label *labels,
                      int32_t *queue)
{
    const int64_t n = out->count;
    for (int64_t head = 0, queued = n; queued > 0; head = (head + 1) % n, queued--) {
        const int32_t u = queue[head];
        labels[u].is_queued = false;
        for (int64_t e = out->first[u]; labels[u].depth > 0 && e < out->first[u + 1]; e++) {
            const int32_t v = out->other[e];
            const __int128 cost =
                labels[u].cost + cost_of(algebra, tropic_weight_at(algebra, out->weights, e));
            if (cost >= labels[v].cost)
                continue;
            if (!move(labels, v, u))
                return v;
            labels[v].cost = cost;
            if (!labels[v].is_queued)
                queue[(head + queued++) % n] = v;
            labels[v].is_queued = true;
        }
    }
    return -1;
}

double tropic_greatest_gain(tropic_comm *comm, const tropic_algebra *algebra, const tropic_csr *out,
                            int64_t *cycle_vertex)
{
    const int32_t n = (int32_t)out->count;
    const tropic_mark mark = comm->held;
    label *labels = tropic_take_array(comm, n + 1L, sizeof *labels);
    int32_t *queue = tropic_take_array(comm, n, sizeof *queue);
    double gain = 0;
    if (!tropic_works(comm))
        return gain;
    labels[n] = (label){.before = n - 1};
    for (int32_t v = 0; v < n; v++) {
        labels[v] = (label){0, v ? v - 1 : n, v + 1, 1, true};
        queue[v] = v;
    }
    const int32_t on_cycle = settle(algebra, out, labels, queue);
    if (on_cycle >= 0)
        tropic_note(comm, tropic_report_cycle(algebra, on_cycle, cycle_vertex));
    for (int32_t v = 0; v < n; v++)
        gain = fmax(gain, -(double)labels[v].cost);
    tropic_release(comm, mark);
    return gain;
}
