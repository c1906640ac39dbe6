#include "graph/edge_set.h"

#include "core/memory.h"
#include "graph/grow.h"

#include <inttypes.h>
#include <stdio.h>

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
                             .unweighted = options->unweighted};
    if (options->has_type)
        tropic_edge_set_fix_type(set, options->type);
    else if (options->semiring == TROPIC_OR_AND)
        tropic_edge_set_fix_type(set, TROPIC_BOOL);
    else if (set->rule.multiplies)
        tropic_edge_set_fix_type(set, TROPIC_F64);
}

static void switch_to_reals(tropic_edge_set *set)
{
    for (int64_t e = 0; e < set->count; e++)
        set->records[e].real = (double)set->records[e].integer;
    set->real = true;
}

static tropic_status blame_weight(const tropic_source *source, tropic_number weight,
                                  tropic_type type)
{
    char place[TROPIC_MESSAGE_BYTES];
    snprintf(place, sizeof place, "%s:%" PRId64, source->path, source->line);
    tropic_blame_weight(place, weight, type);
    return TROPIC_BAD_FILE;
}

static tropic_status append(tropic_edge_set *set, int32_t from, int32_t to, tropic_number weight)
{
    if (set->count + 2 > set->capacity) {
        tropic_record *grown =
            tropic_grow(set->records, &set->capacity, set->count + 2, sizeof *grown, "the edges");
        if (!grown)
            return TROPIC_OUT_OF_MEMORY;
        set->records = grown;
    }
    tropic_record record = {.key = tropic_edge_key(from, to)};
    if (set->real) {
        record.real = tropic_number_as_real(weight);
    } else {
        const uint64_t bits = (uint64_t)weight.integer, size = weight.integer < 0 ? 0 - bits : bits;
        record.integer = weight.integer;
        set->largest = size > set->largest ? size : set->largest;
    }
    set->records[set->count++] = record;
    if (set->undirected) {
        record.key = tropic_edge_key(to, from);
        set->records[set->count++] = record;
    }
    return TROPIC_OK;
}

tropic_status tropic_edge_set_add(tropic_edge_set *set, const tropic_source *source, int32_t from,
                                  int32_t to, tropic_number weight)
{
    const bool is_nan = tropic_number_is_nan(weight);
    if (!weight.whole && !set->typed && !set->real && !set->unweighted)
        switch_to_reals(set);
    set->nans += is_nan;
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
    return append(set, from, to, weight);
}

static tropic_type choose_type(const tropic_edge_set *set, int64_t vertices)
{
    if (set->real)
        return TROPIC_F64;
    const uint64_t steps = vertices > 2 ? (uint64_t)vertices - 1 : 1;
    return set->largest <= (INT32_MAX - 1) / steps ? TROPIC_I32 : TROPIC_I64;
}

/* Keeps the best of each run of parallel edges, unless that is an integer type's zero. */
static void keep_best(tropic_edge_set *set)
{
    const bool smallest = tropic_sum_of(set->semiring) == TROPIC_OP_MIN;
    const int64_t zero = tropic_number_from(set->rule.type, set->rule.zero).integer;
    tropic_record *records = set->records;
    int64_t kept = 0;
    for (int64_t e = 0; e < set->count;) {
        tropic_record best = records[e];
        for (e++; e < set->count && records[e].key == best.key; e++) {
            const bool less =
                set->real ? records[e].real < best.real : records[e].integer < best.integer;
            if (less == smallest)
                best = records[e];
        }
        if (set->real || best.integer != zero)
            records[kept++] = best;
    }
    set->count = kept;
}

tropic_status tropic_edge_set_finish(tropic_edge_set *set, tropic_edges *edges)
{
    if (!set->typed)
        tropic_edge_set_fix_type(set, choose_type(set, edges->vertices));
    tropic_sort_records(set->records, set->count);
    keep_best(set);
    int32_t *from = tropic_host_array(2 * set->count, sizeof *from, "the list of edges");
    if (!from)
        return TROPIC_OUT_OF_MEMORY;
    int32_t *to = from + set->count;

    /* The weights move to the front of the records' own memory. */
    const size_t bytes = tropic_type_size(set->rule.type);
    char *weights = (char *)set->records;
    for (int64_t e = 0; e < set->count; e++) {
        const tropic_record record = set->records[e];
        tropic_scalar element = {0};
        from[e] = tropic_edge_from(record.key);
        to[e] = tropic_edge_to(record.key);
        tropic_cast(&set->rule, set->rule.type,
                    set->real ? tropic_real(record.real) : tropic_whole(record.integer), &element);
        memcpy(weights + (size_t)e * bytes, &element, sizeof element);
    }
    char *shrunk = realloc(weights, (size_t)set->count * bytes + 1);
    set->records = NULL;
    *edges = (tropic_edges){edges->vertices,           set->count,    from, to,
                            shrunk ? shrunk : weights, set->rule.type};
    return edges->weights ? TROPIC_OK : TROPIC_FAIL(TROPIC_OUT_OF_MEMORY, "out of host memory");
}
