#include "graph/edges/edge_arrays.h"

#include "core/memory.h"

/* A header may declare far more vertices than the file has edges, and time must follow the file. */
enum { MOST_COUNTERS_PER_EDGE = 4 };

enum { PREFETCH_PLACES = 16, PREFETCH_COUNTERS = 32 }; /* edges ahead */

static tropic_type choose_type(const tropic_edge_set *set, int64_t vertices)
{
    if (set->real)
        return TROPIC_F64;
    const uint64_t steps = vertices > 2 ? (uint64_t)vertices - 1 : 1;
    return set->largest <= (INT32_MAX - 1) / steps ? TROPIC_I32 : TROPIC_I64;
}

static uint64_t reversed(uint64_t key)
{
    return tropic_edge_key(tropic_edge_to(key), tropic_edge_from(key));
}

static void point_upwards(tropic_edge_records *list)
{
    for (int64_t e = 0; e < list->count; e++) {
        const uint64_t key = list->records[e].key;
        list->records[e].key = key < reversed(key) ? key : reversed(key);
    }
}

static tropic_status append_reverses(tropic_edge_records *list)
{
    const int64_t count = list->count;
    TROPIC_TRY(tropic_reserve_edges(list, 2 * count));
    for (int64_t e = 0; e < count; e++) {
        list->records[count + e] = list->records[e];
        list->records[count + e].key = reversed(list->records[e].key);
    }
    list->count = 2 * count;
    return TROPIC_OK;
}

/* Moves the two-way edges to the one-way list, with the reverses that the file does not list. */
static tropic_status spell_out_two_way(tropic_edge_set *set, bool *symmetric)
{
    tropic_edge_records *list = &set->of[TROPIC_ONE_WAY], *two_way = &set->of[TROPIC_TWO_WAY];
    tropic_merge_parallel_edges(set, two_way);
    const int64_t count = two_way->count;
    TROPIC_TRY(append_reverses(two_way));
    TROPIC_TRY(tropic_reserve_edges(list, list->count + 2 * count));
    const tropic_record *listed = two_way->records, *implied = listed + count;
    tropic_sort_records(two_way->records + count, count);
    *symmetric = list->count == 0;
    for (int64_t e = 0, twin = 0; e < count; e++) {
        while (twin < count && listed[twin].key < implied[e].key)
            twin++;
        list->records[list->count++] = listed[e];
        if (twin < count && listed[twin].key == implied[e].key)
            *symmetric &= tropic_weight_record(set, listed[twin]).integer ==
                          tropic_weight_record(set, implied[e]).integer;
        else
            list->records[list->count++] = implied[e];
    }
    free(two_way->records);
    *two_way = (tropic_edge_records){0};
    return TROPIC_OK;
}

/* An integer type's zero is an ordinary number until the type is known. */
static void drop_integer_zeros(const tropic_edge_set *set, tropic_edge_records *list)
{
    const int64_t zero = tropic_number_from(set->rule.type, set->rule.zero).integer;
    if (set->real || set->largest < (zero < 0 ? 0 - (uint64_t)zero : (uint64_t)zero))
        return;
    int64_t kept = 0;
    for (int64_t e = 0; e < list->count; e++)
        if (tropic_weight_record(set, list->records[e]).integer != zero)
            list->records[kept++] = list->records[e];
    list->count = kept;
}

static inline tropic_scalar weight_of(const tropic_edge_set *set, tropic_record record)
{
    tropic_scalar element = {0};
    tropic_cast(&set->rule, set->rule.type,
                set->real ? tropic_real(record.real) : tropic_whole(record.integer), &element);
    return element;
}

/* Constant sizes make these plain stores. */
static inline void store_weight(char *weights, int64_t index, size_t bytes, tropic_scalar element)
{
    char *place = weights + (size_t)index * bytes;
    if (bytes == 4)
        memcpy(place, &element, 4);
    else if (bytes == 8)
        memcpy(place, &element, 8);
    else
        memcpy(place, &element, bytes);
}

static tropic_status list_one_way(const tropic_edge_set *set, tropic_edge_records *list,
                                  tropic_edges *edges)
{
    int32_t *from = tropic_host_array(2 * list->count, sizeof *from, "the list of edges");
    if (!from)
        return TROPIC_OUT_OF_MEMORY;
    int32_t *to = from + list->count;

    /* The weights move to the front of the records' own memory. */
    const size_t bytes = tropic_type_size(set->rule.type);
    char *weights = (char *)list->records;
    for (int64_t e = 0; e < list->count; e++) {
        const tropic_record record = list->records[e];
        from[e] = tropic_edge_from(record.key);
        to[e] = tropic_edge_to(record.key);
        store_weight(weights, e, bytes, weight_of(set, record));
    }
    char *shrunk = realloc(weights, (size_t)list->count * bytes + 1);
    list->records = NULL;
    *edges = (tropic_edges){edges->vertices,           list->count,   from, to,
                            shrunk ? shrunk : weights, set->rule.type};
    return edges->weights ? TROPIC_OK : TROPIC_FAIL(TROPIC_OUT_OF_MEMORY, "out of host memory");
}

/* Where each vertex's edges start once both directions are listed, and after them the total. */
static int64_t *find_row_starts(const tropic_edge_records *list, int64_t vertices)
{
    int64_t *starts = tropic_host_zeros(vertices + 1, sizeof *starts, "the list of edges");
    if (!starts)
        return NULL;
    for (int64_t e = 0; e < list->count; e++) {
        const int32_t low = tropic_edge_from(list->records[e].key);
        const int32_t high = tropic_edge_to(list->records[e].key);
        starts[low + 1]++;
        starts[high + 1] += low != high;
    }
    for (int64_t vertex = 0; vertex < vertices; vertex++)
        starts[vertex + 1] += starts[vertex];
    return starts;
}

/* The records are sorted and point upwards, so a vertex meets its lower neighbours first and in
 * order: the reverses need no sort. */
static tropic_status list_both_ways(const tropic_edge_set *set, const tropic_edge_records *list,
                                    tropic_edges *edges)
{
    int64_t *next = find_row_starts(list, edges->vertices);
    if (!next)
        return TROPIC_OUT_OF_MEMORY;
    const int64_t count = next[edges->vertices];
    const size_t bytes = tropic_type_size(set->rule.type);
    int32_t *from = tropic_host_array(2 * count, sizeof *from, "the list of edges");
    char *weights = from ? tropic_host_array(count, bytes, "the edges' weights") : NULL;
    if (!weights) {
        free(from);
        free(next);
        return TROPIC_OUT_OF_MEMORY;
    }
    int32_t *to = from + count;
    for (int32_t vertex = 0; vertex < edges->vertices; vertex++)
        for (int64_t e = next[vertex]; e < next[vertex + 1]; e++)
            from[e] = vertex;
    for (int64_t e = 0; e < list->count; e++) {
        if (e + PREFETCH_COUNTERS < list->count) { /* a reverse lands anywhere */
            const int64_t soon = next[tropic_edge_to(list->records[e + PREFETCH_PLACES].key)];
            __builtin_prefetch(next + tropic_edge_to(list->records[e + PREFETCH_COUNTERS].key));
            __builtin_prefetch(to + soon);
            __builtin_prefetch(weights + (size_t)soon * bytes);
        }
        const tropic_record record = list->records[e];
        const tropic_scalar weight = weight_of(set, record);
        const int32_t low = tropic_edge_from(record.key), high = tropic_edge_to(record.key);
        to[next[low]] = high;
        store_weight(weights, next[low]++, bytes, weight);
        if (low != high) {
            to[next[high]] = low;
            store_weight(weights, next[high]++, bytes, weight);
        }
    }
    free(next);
    *edges = (tropic_edges){edges->vertices, count, from, to, weights, set->rule.type};
    return TROPIC_OK;
}

tropic_status tropic_edge_set_finish(tropic_edge_set *set, tropic_edges *edges,
                                     tropic_edge_values *kept, bool *both_ways)
{
    tropic_edge_records *list = &set->of[TROPIC_ONE_WAY];
    *both_ways = false;
    if (!set->typed)
        tropic_edge_set_fix_type(set, choose_type(set, edges->vertices));
    if (set->of[TROPIC_TWO_WAY].count)
        TROPIC_TRY(spell_out_two_way(set, both_ways));
    *both_ways |= set->undirected;
    const bool by_counters = set->undirected && !set->rows.columns &&
                             edges->vertices <= MOST_COUNTERS_PER_EDGE * list->count;
    if (by_counters)
        point_upwards(list);
    else if (set->undirected)
        TROPIC_TRY(append_reverses(list));
    tropic_merge_parallel_edges(set, list);
    drop_integer_zeros(set, list);
    if (set->rows.columns)
        TROPIC_TRY(tropic_unpack_rows(&set->rows, list, kept));
    return by_counters ? list_both_ways(set, list, edges) : list_one_way(set, list, edges);
}
