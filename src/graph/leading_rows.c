/* Tells an edge list's title and header from its first edges. */
#include "graph/edge_list.h"

#include <inttypes.h>

enum { MOST_LEADING_ROWS = 16, ENOUGH_ROWS = 8 };

/* How a row compares with the rest of the file. */
typedef struct likeness {
    bool well_formed;   /* it could be read as an edge */
    bool has_numbers;   /* in a column other than the vertices', as the rest have */
    bool numeric_ends;  /* both of its vertices are numbers */
    bool odd_ends;      /* one is text where the rest have numbers */
    int known_ends;     /* how many of its vertices the rest mention too */
    bool known_word;    /* one of those is no number */
    int words, numbers; /* among all of its fields */
} likeness;

static likeness compare_row(const tropic_edge_list *list, tropic_span row)
{
    const tropic_dialect *dialect = &list->dialect;
    const tropic_fields *fields = list->reader->fields;
    likeness like = {.well_formed = tropic_split_row(list, row), .numeric_ends = true};
    for (int i = 0; i < fields->count; i++) {
        const bool numeric = tropic_looks_numeric(fields->field[i]);
        like.numbers += numeric;
        like.words += !numeric && !tropic_span_is_empty(fields->field[i]);
        if (i == dialect->from || i == dialect->to) {
            const bool known = tropic_name_table_has(&list->names, fields->field[i]);
            like.known_ends += known;
            like.known_word |= known && !numeric;
            like.numeric_ends &= numeric;
            like.odd_ends |= dialect->numeric[i] && !numeric;
            like.well_formed &= !tropic_span_is_empty(fields->field[i]);
        } else if (dialect->numeric[i] || i == dialect->weight) {
            const bool is_value = numeric || tropic_span_starts(fields->field[i], "{");
            like.has_numbers |= is_value;
            like.well_formed &= is_value || (i != dialect->weight && like.numeric_ends);
        }
    }
    like.numeric_ends &= fields->count > dialect->from && fields->count > dialect->to;
    return like;
}

int tropic_count_leading_rows(const tropic_edge_list *list)
{
    const tropic_graph_options *options = &list->reader->options;
    if (options->has_skip_rows)
        return options->skip_rows > 0;
    int rows = list->dialect.header + 1;
    for (; rows < MOST_LEADING_ROWS && rows < list->sample.count - 1; rows++) {
        const likeness like = compare_row(list, list->sample.rows[rows].text);
        if (like.well_formed && !like.odd_ends)
            return rows + (list->dialect.header < 0);
    }
    return rows ? rows : 1;
}

static tropic_status ask_if_title(const tropic_edge_list *list, const tropic_row *row)
{
    list->reader->source.line = row->line;
    return TROPIC_BAD_LINE(&list->reader->source,
                           "\"%s\" may be a title or a header; use --skip-rows %" PRId64
                           " if so, or --skip-rows 0 if the first row is an edge",
                           tropic_excerpt_of(row->text).text, row->line);
}

/* Whether the row gives the number of vertices and of the rows after it: "n m" or "n n m". */
static bool declares_sizes(const tropic_edge_list *list, tropic_span row)
{
    const tropic_fields *fields = list->reader->fields;
    int32_t sizes[3];
    const int count = tropic_split(row, list->dialect.delimiter, list->reader->fields);
    if (list->reader->options.format == TROPIC_FORMAT_EDGES || count < 2 || count > 3)
        return false;
    for (int i = 0; i < count; i++)
        if (!tropic_parse_short_digits(fields->field[i], &sizes[i]))
            return false;
    if (sizes[count - 1] != list->rows || list->names.entry_count || sizes[0] < list->highest)
        return false;
    return count == 3 ? sizes[0] == sizes[1] && list->rows > 1 : list->rows >= ENOUGH_ROWS;
}

static tropic_status add_leading_edge(tropic_edge_list *list, const tropic_row *row)
{
    const tropic_source *source = &list->reader->source;
    if (!list->reader->options.has_skip_rows && declares_sizes(list, row->text))
        return TROPIC_BAD_LINE(source,
                               "\"%s\" may give the graph's sizes; use %s--skip-rows %" PRId64
                               " if so, or --format edges if it is an edge",
                               tropic_excerpt_of(row->text).text,
                               list->reader->fields->count == 3 ? "--format mtx or " : "",
                               row->line);
    const tropic_status status = tropic_read_edge_row(list, row->text);
    if (status == TROPIC_BAD_FILE && list->dialect.header < 0 &&
        !compare_row(list, row->text).well_formed)
        tropic_add_hint("--skip-rows %" PRId64 " passes over this line", row->line);
    return status;
}

typedef enum verdict { IS_EDGE, IS_HEADING, IN_DOUBT } verdict;

static verdict judge(const tropic_edge_list *list, int index, bool below_is_heading)
{
    const likeness like = compare_row(list, list->sample.rows[index].text);
    if (index == list->dialect.header)
        return like.known_word && like.well_formed ? IS_EDGE : IS_HEADING;
    const bool under_header = list->dialect.header >= 0 && index > list->dialect.header;
    if (under_header && (like.well_formed || like.numbers > 0))
        return IS_EDGE;
    if (!like.well_formed) {
        const bool damaged = like.numeric_ends || like.known_word || like.words == 0;
        return damaged || list->rows == 0 ? IS_EDGE : IS_HEADING;
    }
    if (like.numeric_ends || like.known_word || list->reader->options.has_skip_rows)
        return IS_EDGE;
    if (below_is_heading)
        return IS_HEADING;
    if (like.known_ends || list->rows == 0)
        return IS_EDGE;
    /* Both of its vertices are new, and at least one is text. */
    if (!list->names.has_text)
        return like.has_numbers ? IN_DOUBT : IS_HEADING;
    const bool names_recur = tropic_name_table_count(&list->names) <= list->rows + 1;
    return !like.has_numbers && names_recur && list->rows >= 3 ? IN_DOUBT : IS_EDGE;
}

tropic_status tropic_read_leading_rows(tropic_edge_list *list, int count)
{
    const tropic_dialect *dialect = &list->dialect;
    const tropic_row *heading = NULL; /* the last row taken for one */
    for (int i = count - 1; i >= 0; i--) {
        const tropic_row *row = &list->sample.rows[i];
        const verdict found = judge(list, i, heading == row + 1);
        const bool reordered = i == dialect->header && (dialect->from != 0 || dialect->to != 1) &&
                               !list->reader->options.from_column;
        if (found == IN_DOUBT || (found == IS_EDGE && reordered))
            return ask_if_title(list, row);
        if (found == IS_HEADING) {
            heading = row;
            continue;
        }
        if (heading && compare_row(list, heading->text).well_formed)
            return ask_if_title(list, heading);
        list->reader->source.line = row->line;
        TROPIC_TRY(add_leading_edge(list, row));
    }
    return TROPIC_OK;
}
