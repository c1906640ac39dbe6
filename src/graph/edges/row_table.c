#include "graph/edges/row_table.h"

#include "core/memory.h"
#include "graph/edges/grow.h"

#include <math.h>
#include <string.h>

enum { PREFETCH_ROWS = 16 };

static const char purpose[] = "the columns of --along";

tropic_status tropic_keep_row(tropic_row_table *table, int64_t line, const double *values,
                              tropic_record *record)
{
    if (table->count == table->capacity) {
        char *grown = tropic_grow(table->memory, &table->capacity, table->count + 1,
                                  tropic_kept_row_bytes(table), purpose);
        if (!grown)
            return TROPIC_OUT_OF_MEMORY;
        table->memory = grown;
    }
    tropic_kept_row *row = tropic_kept_row_at(table, table->count);
    row->weight = *record;
    row->weight.key = 2 * (uint64_t)line + (line == table->last_line);
    memcpy(row->values, values, (size_t)table->columns * sizeof *values);
    table->last_line = line;
    record->integer = table->count++;
    return TROPIC_OK;
}

tropic_status tropic_compact_rows(tropic_row_table *table, const tropic_edge_records *lists,
                                  int list_count)
{
    int64_t live = 0;
    for (int i = 0; i < list_count; i++)
        live += lists[i].count;
    if (2 * live >= table->count)
        return TROPIC_OK;
    const size_t bytes = tropic_kept_row_bytes(table);
    char *memory = tropic_host_array(live, bytes, purpose);
    if (!memory)
        return TROPIC_OUT_OF_MEMORY;
    int64_t index = 0;
    for (const tropic_edge_records *list = lists; list < lists + list_count; list++)
        for (int64_t e = 0; e < list->count; e++) {
            memcpy(memory + (size_t)index * bytes,
                   tropic_kept_row_at(table, list->records[e].integer), bytes);
            list->records[e].integer = index++;
        }
    free(table->memory);
    table->memory = memory;
    table->count = table->capacity = live;
    return TROPIC_OK;
}

tropic_status tropic_unpack_rows(tropic_row_table *table, const tropic_edge_records *list,
                                 tropic_edge_values *kept)
{
    double *values = tropic_host_array(table->columns * list->count, sizeof *values, purpose);
    if (!values)
        return TROPIC_OUT_OF_MEMORY;
    *kept = (tropic_edge_values){values, 0};
    for (int64_t e = 0; e < list->count; e++) {
        if (e + PREFETCH_ROWS < list->count)
            __builtin_prefetch(tropic_kept_row_at(table, list->records[e + PREFETCH_ROWS].integer));
        const tropic_kept_row *row = tropic_kept_row_at(table, list->records[e].integer);
        const int64_t line = (int64_t)(row->weight.key / 2);
        list->records[e].integer = row->weight.integer;
        for (int64_t k = 0; k < table->columns; k++) {
            values[k * list->count + e] = row->values[k];
            if (isnan(row->values[k]) && (!kept->nan_line || line < kept->nan_line))
                kept->nan_line = line;
        }
    }
    free(table->memory);
    *table = (tropic_row_table){0};
    return TROPIC_OK;
}
