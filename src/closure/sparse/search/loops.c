#include "closure/sparse/search/loops.h"

#include "closure/cpu/weights.h"

#include <string.h>

/* ---- Dijkstra's algorithm, on a heap with four children to a node ---- */

typedef struct entry {
    element key;
    int32_t vertex;
} entry;

_Static_assert(sizeof(entry) <= TROPIC_HEAP_ENTRY_BYTES, "callers size the heap");

TROPIC_INLINE void sift_up(tropic_semiring semiring, entry *heap, int32_t *places, int64_t place,
                           entry moved)
{
    for (int64_t above;
         place > 0 && scalar_beats(semiring, moved.key, heap[above = (place - 1) / 4].key);
         place = above) {
        heap[place] = heap[above];
        places[heap[place].vertex] = (int32_t)place;
    }
    heap[place] = moved;
    places[moved.vertex] = (int32_t)place;
}

TROPIC_INLINE int64_t better_of(tropic_semiring semiring, const entry *heap, int64_t x, int64_t y)
{
    return x + ((y - x) & -(int64_t)scalar_beats(semiring, heap[y].key, heap[x].key));
}

/* The hole sinks to the bottom with no branch on a key, and the last entry rises from there. */
TROPIC_INLINE void remove_first(tropic_semiring semiring, entry *heap, int32_t *places,
                                int64_t left)
{
    int64_t place = 0;
    for (int64_t child = 1; child < left; child = 4 * place + 1) {
        int64_t best = child;
        if (child + 4 <= left)
            best = better_of(semiring, heap, better_of(semiring, heap, child, child + 1),
                             better_of(semiring, heap, child + 2, child + 3));
        else
            while (++child < left)
                best = better_of(semiring, heap, best, child);
        heap[place] = heap[best];
        places[heap[place].vertex] = (int32_t)place;
        place = best;
    }
    sift_up(semiring, heap, places, place, heap[left]);
}

static bool leads_nowhere(const tropic_csr *out, const element *distances, const int32_t *settled,
                          int64_t count, element zero)
{
    for (int64_t i = 0; i < count; i++)
        for (int64_t e = out->first[settled[i]]; e < out->first[settled[i] + 1]; e++)
            if (distances[out->other[e]] == zero)
                return true;
    return false;
}

TROPIC_INLINE int64_t dijkstra_in(tropic_semiring semiring, const tropic_search *given,
                                  const tropic_dijkstra_room *room, const int32_t *sources,
                                  int64_t count)
{
    const tropic_search search = *given;
    const element zero = scalar_zero(semiring), *weights = search.out.weights;
    const element limit = search.cutoff.applies ? narrowed(search.cutoff.limit) : zero;
    element *distances = room->distances;
    entry *heap = room->heap;
    int32_t *places = room->places, *predecessors = room->predecessors;
    int64_t size = 0, settled = 0, missing = search.slots;
    bool saturates = false;
    for (int64_t i = 0; i < count; i++) {
        if (distances[sources[i]] == zero)
            sift_up(semiring, heap, places, size++, (entry){scalar_one(semiring), sources[i]});
        distances[sources[i]] = scalar_one(semiring);
        if (predecessors)
            predecessors[sources[i]] = -1;
    }
    while (size > 0 && missing > 0) {
        const entry nearest = heap[0];
        size--;
        if (search.is_uniform)
            heap++;
        else if (size > 0)
            remove_first(semiring, heap, places, size);
        room->settled[settled++] = nearest.vertex;
        missing -= !search.slot_of || search.slot_of[nearest.vertex] >= 0;
        const int64_t end = search.out.first[nearest.vertex + 1];
        for (int64_t e = search.out.first[nearest.vertex]; e < end; e++) {
            const int32_t v = search.out.other[e];
            const element term = scalar_product(semiring, nearest.key, weights[e]),
                          old = distances[v];
            saturates |= ELEMENT_IS_INTEGER && term == zero;
            if (!scalar_beats(semiring, term, old) || scalar_beats(semiring, limit, term))
                continue;
            __builtin_prefetch(&search.out.first[v]);
            distances[v] = term;
            if (predecessors)
                predecessors[v] = nearest.vertex;
            if (search.is_uniform)
                heap[size++] = (entry){term, v};
            else
                sift_up(semiring, heap, places, old == zero ? size++ : places[v], (entry){term, v});
        }
    }
    while (size > 0)
        distances[heap[--size].vertex] = zero;
    const bool overflows = saturates && missing > 0 && !search.cutoff.applies &&
                           leads_nowhere(&search.out, distances, room->settled, settled, zero);
    return overflows ? -1 : settled;
}

static int64_t dijkstra(tropic_semiring semiring, const tropic_search *search,
                        const tropic_dijkstra_room *room, const int32_t *sources, int64_t count)
{
    return WITH_CONSTANT_SEMIRING(semiring, dijkstra_in, search, room, sources, count);
}

static void clear(tropic_semiring semiring, void *distances, const int32_t *settled, int64_t count)
{
    const element zero = scalar_zero(semiring);
    element *values = distances;
    if (settled)
        for (int64_t i = 0; i < count; i++)
            values[settled[i]] = zero;
    else
        for (int64_t i = 0; i < count; i++)
            values[i] = zero;
}

/* ---- Breadth-first search, with a source to a bit ---- */

/* Lists the vertices that the frontier's sources have not seen before, with their bits in `next`.
 */
static int64_t advance(const tropic_csr *out, const tropic_frontier_room *room, int64_t count)
{
    const uint64_t *restrict seen = room->seen;
    uint64_t *restrict next = room->next;
    int32_t *restrict upcoming = room->upcoming;
    int64_t found = 0;
    for (int64_t i = 0; i < count; i++) {
        const uint64_t bits = room->bits[i];
        const int64_t end = out->first[room->current[i] + 1];
        for (int64_t e = out->first[room->current[i]]; e < end; e++) {
            const int32_t v = out->other[e];
            const uint64_t fresh = bits & ~seen[v], before = next[v];
            upcoming[found] = v;
            found += (fresh != 0) & (before == 0);
            next[v] = before | fresh;
        }
    }
    /* In order, a wide frontier writes each row from one end to the other. */
    if (found > out->count / 16)
        for (int32_t v = 0, listed = 0; listed < found; v++) {
            upcoming[listed] = v;
            listed += next[v] != 0;
        }
    return found;
}

static int64_t breadth_first(tropic_semiring semiring, const tropic_search *search,
                             const tropic_frontier_room *room, tropic_weight weight,
                             const int32_t *sources, int64_t count, void *rows)
{
    const element zero = scalar_zero(semiring);
    const int64_t slots = search->slots;
    int64_t found = 0, levels = 0, missing = count * slots;
    element distance = scalar_one(semiring), *values = rows;
    clear(semiring, rows, NULL, count * slots);
    memset(room->seen, 0, (size_t)search->out.count * sizeof *room->seen);
    for (int64_t i = 0; i < count; i++) {
        room->upcoming[found] = sources[i];
        found += room->next[sources[i]] == 0;
        room->next[sources[i]] |= UINT64_C(1) << i;
    }
    for (;; levels++) {
        for (int64_t i = 0; i < found; i++) {
            const int32_t v = room->current[i] = room->upcoming[i];
            const int64_t slot = search->slot_of ? search->slot_of[v] : v;
            room->seen[v] |= room->bits[i] = room->next[v];
            room->next[v] = 0;
            for (uint64_t bits = slot < 0 ? 0 : room->bits[i]; bits; bits &= bits - 1, missing--)
                values[__builtin_ctzll(bits) * slots + slot] = distance;
        }
        if (found > 0 && distance == zero)
            return ELEMENT_IS_INTEGER && !search->cutoff.applies ? -1 : levels;
        if (found == 0 || missing == 0 || levels + 1 == search->most_levels ||
            (search->cutoff.applies &&
             scalar_beats(semiring, narrowed(search->cutoff.limit), distance)))
            return levels;
        found = advance(&search->out, room, found);
        distance = scalar_product(semiring, distance, narrowed(weight));
    }
}

const tropic_search_loops TROPIC_TYPED(tropic_search_loops) = {dijkstra, clear, breadth_first};
