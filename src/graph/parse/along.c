#include "graph/parse/along.h"

#include "core/check.h"
#include "core/memory.h"
#include "graph/text/dictionary.h"

#include <inttypes.h>
#include <stdio.h>

enum { MOST_NAMED_IN_WARNING = 4 };

static bool spells_integer(const char *name)
{
    name += *name == '-';
    return *name && !name[strspn(name, "0123456789")];
}

int tropic_along_number(const char *name)
{
    const long number = spells_integer(name) ? strtol(name, NULL, 10) : 0;
    return number > 0 && number < TROPIC_MAX_COLUMNS ? (int)number : 0;
}

tropic_status tropic_check_along(const tropic_graph_options *options)
{
    if (options->along_count < 0 || options->along_count >= TROPIC_MAX_COLUMNS)
        return TROPIC_FAIL(TROPIC_INVALID_ARGUMENT, "along_count is %" PRId64 ", not from 0 to %d",
                           options->along_count, TROPIC_MAX_COLUMNS - 1);
    if (options->along_count)
        TROPIC_TRY(tropic_check_present("along", (const void *)options->along));
    for (int k = 0; k < options->along_count; k++) {
        const char *name = options->along[k];
        if (!name || !*name)
            return TROPIC_FAIL(TROPIC_INVALID_ARGUMENT, "along[%d] is NULL or empty", k);
        if (spells_integer(name) && !tropic_along_number(name))
            return TROPIC_FAIL(TROPIC_INVALID_ARGUMENT,
                               "--along %s is no column; they count from 1 to %d", name,
                               TROPIC_MAX_COLUMNS - 1);
    }
    return TROPIC_OK;
}

tropic_status tropic_begin_along(tropic_reader *reader)
{
    const int64_t count = reader->options.along_count;
    if (!count)
        return TROPIC_OK;
    reader->along = tropic_host_zeros(count, sizeof *reader->along, "the columns of --along");
    reader->values = tropic_host_array(count, sizeof *reader->values, "a row's values");
    if (!reader->along || !reader->values)
        return TROPIC_OUT_OF_MEMORY;
    for (int k = 0; k < count; k++)
        reader->along[k].name = reader->options.along[k];
    return TROPIC_OK;
}

static tropic_excerpt shown(const tropic_along_column *along)
{
    return tropic_shell_word(tropic_text_of(along->name));
}

tropic_status tropic_refuse_along(const tropic_reader *reader, const char *format_name)
{
    if (!reader->along)
        return TROPIC_OK;
    return TROPIC_FAIL(TROPIC_BAD_FILE,
                       "%s: has the format %s, which has no named or numbered columns for --along "
                       "%s; that takes an edge list (--format edges) or TNTP",
                       reader->source.path, format_name, shown(reader->along).text);
}

tropic_status tropic_place_along(const tropic_reader *reader, tropic_along_column *along,
                                 int column, int from, int to)
{
    along->column = along->reverse = column;
    if (column != from && column != to)
        return TROPIC_OK;
    return TROPIC_BAD_LINE(&reader->source,
                           "--along %s is column %d, which holds vertices; name one with values",
                           shown(along).text, column + 1);
}

/* Narrows a dictionary to the value of the column's key, or to nothing. */
static tropic_status look_up_key(const tropic_source *source, tropic_along_column *along,
                                 tropic_text *text)
{
    if (tropic_find_in_dictionary(*text, along->name, text))
        along->key_seen = true;
    else if (tropic_text_starts(*text, "{") && text->end[-1] != '}')
        return TROPIC_BAD_LINE(source, "the dictionary %s has no end",
                               tropic_excerpt_of(*text).text);
    else
        text->end = text->at;
    return TROPIC_OK;
}

static tropic_status parse_value(tropic_reader *reader, tropic_along_column *along, int column,
                                 double *value)
{
    const tropic_source *source = &reader->source;
    const tropic_fields *fields = reader->fields;
    if (column >= fields->total)
        return TROPIC_BAD_LINE(source, "the row ends after %d columns, and --along %s is column %d",
                               fields->total, shown(along).text, column + 1);
    tropic_text text = fields->field[column];
    if (along->is_key)
        TROPIC_TRY(look_up_key(source, along, &text));
    if (!along->is_weight && tropic_text_starts(text, "{"))
        return TROPIC_BAD_LINE(source, "the value %s is not a number; give --along one of its keys",
                               tropic_excerpt_of(text).text);
    tropic_number number;
    reader->spelling.along = true;
    const tropic_status status = tropic_parse_weight(&reader->spelling, source, text, &number);
    reader->spelling.along = false;
    if (status != TROPIC_OK) {
        tropic_add_hint("it is in column %d, for --along %s", column + 1, shown(along).text);
        return status;
    }
    *value = tropic_number_as_real(number);
    if (along->is_cost && *value < 0)
        *value = NAN;
    return TROPIC_OK;
}

tropic_status tropic_parse_along(tropic_reader *reader, bool backward)
{
    for (int k = 0; k < reader->options.along_count; k++) {
        tropic_along_column *along = &reader->along[k];
        TROPIC_TRY(parse_value(reader, along, backward ? along->reverse : along->column,
                               &reader->values[k]));
    }
    return TROPIC_OK;
}

static tropic_status warn_of_nans(tropic_reader *reader, const tropic_edge_values *kept,
                                  int64_t edge_count)
{
    char list[MOST_NAMED_IN_WARNING * 128] = "";
    int named = 0;
    for (int k = 0; k < reader->options.along_count; k++) {
        int64_t nans = 0;
        for (int64_t e = 0; e < edge_count; e++)
            nans += isnan(kept->values[k * edge_count + e]) != 0;
        const size_t used = strlen(list);
        if (nans && named++ < MOST_NAMED_IN_WARNING)
            snprintf(list + used, sizeof list - used, "%s--along %s on %" PRId64 " edge%s",
                     used ? ", " : "", shown(&reader->along[k]).text, nans, nans == 1 ? "" : "s");
    }
    return tropic_warn(reader, kept->nan_line,
                       "there is no value for %s%s; a path over such an edge has the sum NaN, so "
                       "write 0 where that is meant",
                       list, named > MOST_NAMED_IN_WARNING ? ", and for more columns" : "");
}

tropic_status tropic_finish_along(tropic_reader *reader, const tropic_edge_values *kept,
                                  int64_t edge_count)
{
    for (int k = 0; k < reader->options.along_count; k++)
        if (reader->along[k].is_key && !reader->along[k].key_seen)
            return TROPIC_FAIL(TROPIC_BAD_FILE,
                               "%s: no edge's dictionary has the key of --along %s",
                               reader->source.path, shown(&reader->along[k]).text);
    return kept->nan_line ? warn_of_nans(reader, kept, edge_count) : TROPIC_OK;
}
