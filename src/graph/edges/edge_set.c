#include "graph/edges/edge_set.h"

#include <inttypes.h>
#include <stdio.h>

enum { FEWEST_TO_MERGE = 1 << 20, SAMPLED_KEYS = 256, SAMPLE_BITS = 4096 };

void tropic_edge_set_fix_type(tropic_edge_set *set, tropic_type type)
{
    set->rule = tropic_weight_rule_for(set->semiring, type);
    set->typed = true;
    set->real = tropic_type_is_float(type);
}

void tropic_edge_set_begin(tropic_edge_set *set, const tropic_graph_options *options)
{
    *set = (tropic_edge_set){.semiring = options->semiring,
                             .rule = tropic_weight_rule_for(options->semiring, TROPIC_F64),
                             .undirected = options->undirected,
                             .unweighted = options->unweighted,
                             .rows.columns = options->along_count};
    if (options->has_type)
        tropic_edge_set_fix_type(set, options->type);
    else if (options->semiring == TROPIC_OR_AND)
        tropic_edge_set_fix_type(set, TROPIC_BOOL);
    else if (set->rule.multiplies)
        tropic_edge_set_fix_type(set, TROPIC_F64);
}

void tropic_edge_set_free(tropic_edge_set *set)
{
    for (int way = 0; way < TROPIC_WAY_COUNT; way++)
        free(set->of[way].records);
    free(set->rows.memory);
}

static void switch_to_reals(tropic_edge_set *set)
{
    set->real = true;
    for (int64_t i = 0; i < set->rows.count; i++) {
        tropic_record *weight = &tropic_kept_row_at(&set->rows, i)->weight;
        weight->real = (double)weight->integer;
    }
    if (set->rows.columns)
        return;
    for (tropic_edge_records *list = set->of; list < set->of + TROPIC_WAY_COUNT; list++)
        for (int64_t e = 0; e < list->count; e++)
            list->records[e].real = (double)list->records[e].integer;
}

static bool least_is_best(tropic_semiring semiring)
{
    switch (tropic_sum_of(semiring)) {
    case TROPIC_OP_MIN:
        return true;
    case TROPIC_OP_MAX:
    case TROPIC_OP_OR:
        return false;
    case TROPIC_OP_PLUS: /* no semiring's sum; it would have to add parallel edges up */
    case TROPIC_OP_TIMES:
    case TROPIC_OP_AND:
        break;
    }
    abort();
}

static inline bool weighs_less(tropic_record x, tropic_record y, bool real)
{
    return real ? x.real < y.real : x.integer < y.integer;
}

/* Neither the sort nor the order of parsing is the file's, so lines settle a tie. */
static bool row_wins(const tropic_edge_set *set, tropic_record edge, tropic_record rival,
                     bool smallest)
{
    const tropic_record x = tropic_weight_record(set, edge), y = tropic_weight_record(set, rival);
    const bool less = weighs_less(x, y, set->real);
    return less || weighs_less(y, x, set->real) ? less == smallest : x.key < y.key;
}

__attribute__((always_inline)) static inline void merge(const tropic_edge_set *set,
                                                        tropic_edge_records *list, bool has_rows)
{
    const bool smallest = least_is_best(set->semiring), real = set->real;
    tropic_record *records = list->records;
    const int64_t count = list->count;
    int64_t kept = 0;
    tropic_sort_records(records, count);
    for (int64_t e = 0; e < count;) {
        tropic_record best = records[e];
        for (e++; e < count && records[e].key == best.key; e++)
            if (has_rows ? row_wins(set, records[e], best, smallest)
                         : weighs_less(records[e], best, real) == smallest)
                best = records[e];
        records[kept++] = best;
    }
    list->count = kept;
}

void tropic_merge_parallel_edges(const tropic_edge_set *set, tropic_edge_records *list)
{
    if (set->rows.columns)
        merge(set, list, true);
    else
        merge(set, list, false);
}

/* Estimates without a sort, from the distinct keys among those with the smallest hashes. */
static bool mostly_repeats(const tropic_edge_records *list)
{
    const uint64_t bound = UINT64_MAX / (uint64_t)list->count * SAMPLED_KEYS;
    bool seen[SAMPLE_BITS] = {false};
    int distinct = 0;
    for (int64_t e = 0; e < list->count; e++) {
        uint64_t hash = list->records[e].key * 0x9e3779b97f4a7c15;
        hash = (hash ^ hash >> 32) * 0xbf58476d1ce4e5b9;
        if (hash >= bound)
            continue;
        bool *place = &seen[hash / (bound / SAMPLE_BITS + 1)];
        distinct += !*place;
        *place = true;
    }
    return 2 * distinct < SAMPLED_KEYS;
}

/* Memory follows the distinct edges, however often a file repeats them. */
static tropic_status make_room(tropic_edge_set *set, tropic_edge_records *list)
{
    if (list->count >= FEWEST_TO_MERGE && mostly_repeats(list)) {
        tropic_merge_parallel_edges(set, list);
        TROPIC_TRY(tropic_compact_rows(&set->rows, set->of, TROPIC_WAY_COUNT));
    }
    return 2 * list->count < list->capacity ? TROPIC_OK
                                            : tropic_reserve_edges(list, list->capacity + 1);
}

static tropic_status blame_weight(const tropic_source *source, tropic_number weight,
                                  tropic_type type)
{
    char place[TROPIC_MESSAGE_BYTES];
    snprintf(place, sizeof place, "%s:%" PRId64, source->path, source->line);
    tropic_blame_weight(place, weight, type);
    return TROPIC_BAD_FILE;
}

static inline tropic_status append(tropic_edge_set *set, tropic_edge_records *list, uint64_t key,
                                   tropic_number weight)
{
    if (list->count == list->capacity)
        TROPIC_TRY(make_room(set, list));
    tropic_record record = {.key = key};
    if (set->real) {
        record.real = tropic_number_as_real(weight);
    } else {
        const uint64_t bits = (uint64_t)weight.integer, size = weight.integer < 0 ? 0 - bits : bits;
        record.integer = weight.integer;
        set->largest = size > set->largest ? size : set->largest;
    }
    list->records[list->count++] = record;
    return TROPIC_OK;
}

/* Inlined twice, so that a read without rows spends nothing on them. */
__attribute__((always_inline)) static inline tropic_status
add(tropic_edge_set *set, const tropic_source *source, uint64_t key, tropic_way way,
    tropic_number weight, const double *values)
{
    const bool is_nan = tropic_number_is_nan(weight);
    if (!weight.whole && !set->typed && !set->real && !set->unweighted)
        switch_to_reals(set);
    if (is_nan && (set->nans++ == 0 || source->line < set->nan_line))
        set->nan_line = source->line;
    if (is_nan || tropic_number_as_real(weight) == set->rule.real_zero)
        return TROPIC_OK;
    if (set->unweighted)
        weight = tropic_whole(1);
    if (set->typed) {
        tropic_scalar element;
        if (!tropic_cast(&set->rule, set->rule.type, weight, &element))
            return blame_weight(source, weight, set->rule.type);
        weight = tropic_number_from(set->rule.type, element);
    }
    tropic_edge_records *list = &set->of[way];
    TROPIC_TRY(append(set, list, key, weight));
    return values
               ? tropic_keep_row(&set->rows, source->line, values, &list->records[list->count - 1])
               : TROPIC_OK;
}

tropic_status tropic_edge_set_add(tropic_edge_set *set, const tropic_source *source, uint64_t key,
                                  tropic_way way, tropic_number weight)
{
    return add(set, source, key, way, weight, NULL);
}

tropic_status tropic_edge_set_add_row(tropic_edge_set *set, const tropic_source *source,
                                      uint64_t key, tropic_way way, tropic_number weight,
                                      const double *values)
{
    return add(set, source, key, way, weight, values);
}
