#include "graph/edge_list/columns.h"

#include "graph/edge_list/weight_column.h"
#include "graph/parse/along.h"
#include "graph/text/dictionary.h"

#include <inttypes.h>

typedef struct choice {
    tropic_reader *reader;
    const tropic_sample *sample;
    const tropic_header *header;
    tropic_columns *columns;
    int margin; /* columns at the left that are empty throughout, or hold row names */
} choice;

static void find_numeric_columns(choice *job)
{
    const tropic_sample *sample = job->sample;
    tropic_fields *fields = job->reader->fields;
    int numbers[TROPIC_MAX_COLUMNS] = {0}, values[TROPIC_MAX_COLUMNS] = {0}, rows = 0;
    job->margin = sample->usual_fields - 2;
    for (int row = sample->count - 1; row >= 0 && (rows == 0 || row >= sample->count / 2); row--) {
        if (tropic_split(sample->rows[row].text, sample->delimiter, fields) != sample->usual_fields)
            continue;
        rows++;
        for (int i = 0; i < fields->count; i++) {
            numbers[i] += tropic_looks_numeric(fields->field[i]);
            values[i] += !tropic_marks_no_value(fields->field[i]);
            if (i < job->margin && !tropic_text_is_empty(fields->field[i]))
                job->margin = i;
        }
    }
    for (int i = 0; i < sample->usual_fields; i++)
        job->columns->numeric[i] = 2 * numbers[i] >= values[i];
    job->margin += job->header->row_names && job->margin == 0;
}

/* The first row with the usual number of fields, which it leaves split. */
static const tropic_row *split_usual_row(const choice *job)
{
    const tropic_sample *sample = job->sample;
    const tropic_row *row = sample->rows;
    while (tropic_split(row->text, sample->delimiter, job->reader->fields) != sample->usual_fields)
        row++;
    job->reader->source.line = row->line;
    return row;
}

/* ---- What the caller has said ---- */

/* Whether a sampled row has a dictionary with the key, or with any keys if that is NULL. */
static bool has_dictionary_key(const choice *job, const char *key)
{
    tropic_fields *fields = job->reader->fields;
    tropic_text value;
    for (int row = 0; row < job->sample->count; row++)
        if (tropic_split(job->sample->rows[row].text, job->sample->delimiter, fields) == 3 &&
            (key ? tropic_find_in_dictionary(fields->field[2], key, &value)
                 : tropic_text_starts(fields->field[2], "{")))
            return true;
    return false;
}

static tropic_status find_given(const choice *job, int number, const char *name, int *column)
{
    const tropic_header *header = job->header;
    tropic_source *source = &job->reader->source;
    *column = name ? tropic_find_heading(&header->headings, name) : number - 1;
    if (!name || *column >= 0)
        return TROPIC_OK;
    if (header->row) {
        source->line = header->row->line;
        return tropic_blame_heading(source, &header->headings, name);
    }
    const tropic_row *row = split_usual_row(job);
    return TROPIC_BAD_LINE(source,
                           "nothing is named \"%s\" in the first rows, such as \"%s\"; check the "
                           "name and any --skip-rows, or give the column's number",
                           tropic_excerpt_of(tropic_text_of(name)).text,
                           tropic_excerpt_of(row->text).text);
}

static tropic_status follow_options(const choice *job)
{
    const tropic_graph_options *options = &job->reader->options;
    tropic_columns *columns = job->columns;
    TROPIC_TRY(find_given(job, options->from_column, options->from_name, &columns->from));
    TROPIC_TRY(find_given(job, options->to_column, options->to_name, &columns->to));
    if (options->unweighted)
        return TROPIC_OK;
    if (!options->weight_name || !has_dictionary_key(job, options->weight_name))
        return find_given(job, options->weight_column, options->weight_name, &columns->weight);
    job->reader->spelling.key = options->weight_name;
    columns->weight = 2;
    return TROPIC_OK;
}

/* ---- The vertices, by their positions ---- */

/* Whether a header of unknown words starts with an index column, as a data frame's does: one whose
 * heading is empty, or is like "id" above numbers that count up. */
static bool starts_with_index(const tropic_sample *sample, const tropic_columns *columns,
                              tropic_fields *fields)
{
    const tropic_text *field = fields->field;
    if (tropic_numbers_columns(sample, fields) && tropic_text_is_empty(field[0]))
        return true;
    if (sample->usual_fields < 3 || !columns->numeric[0] ||
        tropic_split(sample->rows[0].text, sample->delimiter, fields) != sample->usual_fields ||
        tropic_role_of(field[0]) != TROPIC_ROLE_NOT_A_WEIGHT ||
        tropic_is_weight(tropic_role_of(field[2])) || tropic_looks_numeric(field[1]) ||
        tropic_looks_numeric(field[2]))
        return false;
    if (tropic_text_is_empty(field[0]))
        return true;
    for (int32_t row = 1, first = 0, index; row < sample->count; row++) {
        if (tropic_split(sample->rows[row].text, sample->delimiter, fields) < 1 ||
            !tropic_parse_short_digits(field[0], &index))
            return false;
        first = row == 1 ? index : first;
        if (index != first + row - 1)
            return false;
    }
    return true;
}

/* The vertex column that the split row heads as a weight, as "cost,a,b" does, or none. */
static int weight_among_vertices(const choice *job)
{
    const tropic_graph_options *options = &job->reader->options;
    const tropic_fields *fields = job->reader->fields;
    const tropic_columns *columns = job->columns;
    int column = TROPIC_NO_COLUMN;
    bool is_header =
        job->sample->delimiter != ' '; /* between blanks, "Distance table" is a title */
    for (int i = 0; i < fields->count; i++) {
        const tropic_role role = tropic_role_of(fields->field[i]);
        if (tropic_looks_numeric(fields->field[i]))
            return TROPIC_NO_COLUMN;
        is_header |= tropic_is_end(role);
        if (tropic_is_weight(role) && columns->numeric[i] &&
            (i == columns->from || i == columns->to))
            column = i;
    }
    const bool is_edge = options->has_skip_rows && options->skip_rows == 0;
    return is_header && !is_edge ? column : TROPIC_NO_COLUMN;
}

static tropic_status follow_positions(choice *job)
{
    const tropic_source *source = &job->reader->source;
    const int count = job->sample->usual_fields;
    tropic_columns *columns = job->columns;
    if (job->margin == 0 && starts_with_index(job->sample, columns, job->reader->fields))
        job->margin = 1;
    columns->from = job->margin + (columns->weight == job->margin);
    columns->to = columns->from + 1 + (columns->weight == columns->from + 1);
    columns->least_fields = columns->most_fields = count;
    const tropic_row *row = split_usual_row(job);
    if (count > job->margin + 3)
        return TROPIC_BAD_LINE(
            source,
            "\"%s\" has %d columns, and no header says which are the vertices "
            "and which is the weight; give --columns FROM,TO[,WEIGHT], by name or "
            "counted from 1, or --format matrix if the file is one",
            tropic_excerpt_of(row->text).text, count);
    const int misplaced = weight_among_vertices(job);
    if (misplaced == TROPIC_NO_COLUMN)
        return TROPIC_OK;
    return TROPIC_BAD_LINE(source,
                           "the header \"%s\" has a weight in column %d, where a vertex is "
                           "expected; give --columns FROM,TO[,WEIGHT], counted from 1",
                           tropic_excerpt_of(row->text).text, misplaced + 1);
}

/* ---- Which way the rows run ---- */

static bool is_taken(const tropic_columns *columns, int column)
{
    return column == columns->from || column == columns->to || column == columns->weight;
}

static bool holds_marks(const choice *job, int column, tropic_marking marking)
{
    const tropic_sample *sample = job->sample;
    tropic_fields *fields = job->reader->fields;
    for (int row = job->header->index + 1; row < sample->count; row++) {
        tropic_split(sample->rows[row].text, sample->delimiter, fields);
        if (tropic_direction_mark_of(marking, tropic_field_at(fields, column)) != TROPIC_NO_MARK)
            return true;
    }
    return false;
}

/* A heading that can only mean direction comes first, and then a "type" that holds marks. */
static void find_direction(const choice *job)
{
    tropic_columns *columns = job->columns;
    for (int i = 0, best = 0; i < job->header->headings.count; i++) {
        const tropic_marking marking = tropic_marking_of(job->header->headings.field[i]);
        if (marking == TROPIC_UNMARKED || is_taken(columns, i))
            continue;
        const int claim = marking != TROPIC_MARKED_BY_KIND ? 3 : 1 + holds_marks(job, i, marking);
        if (claim <= best)
            continue;
        best = claim;
        columns->direction = i;
        columns->marking = marking;
        columns->marked = claim > 1;
    }
}

/* Prefers the pair of costs that the weight belongs to. */
static tropic_status find_reverse(const choice *job)
{
    const tropic_fields *headings = &job->header->headings;
    tropic_columns *columns = job->columns;
    for (int i = 0; i < headings->count; i++) {
        const tropic_stem partner = tropic_reverse_of(headings->field[i]);
        if (!partner.text[0] || i == columns->from || i == columns->to)
            continue;
        const int forward = tropic_find_heading(headings, partner.text);
        if (i == columns->weight) { /* the caller wants the reverse costs alone */
            columns->forward = i;
            columns->reverse = TROPIC_NO_COLUMN;
            return TROPIC_OK;
        }
        if (forward < 0 && tropic_is_weight(tropic_role_of(tropic_text_of(partner.text)))) {
            job->reader->source.line = job->header->row->line;
            return TROPIC_BAD_LINE(&job->reader->source,
                                   "the column \"%s\" has no partner for the forward direction; "
                                   "rename that one to \"%s\"",
                                   tropic_excerpt_of(headings->field[i]).text, partner.text);
        }
        if (forward >= 0 && (columns->reverse == TROPIC_NO_COLUMN || forward == columns->weight)) {
            columns->forward = forward;
            columns->reverse = i;
        }
    }
    return TROPIC_OK;
}

/* ---- The columns for skims ---- */

/* Where costs come in pairs, an edge that runs backwards takes "reverse_time" for "time". */
static void pair_along(const choice *job, tropic_along_column *along)
{
    const tropic_fields *headings = &job->header->headings;
    for (int i = 0; i < headings->count; i++) {
        const tropic_stem partner = tropic_reverse_of(headings->field[i]);
        if (!partner.text[0] || i == job->columns->from || i == job->columns->to)
            continue;
        const int forward = tropic_find_heading(headings, partner.text);
        along->is_cost |= forward == along->column || (forward >= 0 && i == along->column);
        if (forward == along->column)
            along->reverse = i;
    }
}

static tropic_status choose_along(const choice *job, tropic_along_column *along)
{
    tropic_reader *reader = job->reader;
    const tropic_columns *columns = job->columns;
    const char *weight_key = reader->spelling.key ? reader->spelling.key : "weight";
    const int number = tropic_along_number(along->name);
    /* An attribute that few edges have may be in none of the sampled rows. */
    const bool unheaded = tropic_find_heading(&job->header->headings, along->name) < 0;
    const bool is_key = !number && has_dictionary_key(job, unheaded ? NULL : along->name);
    int column = 2;
    if (!is_key && find_given(job, number, number ? NULL : along->name, &column) != TROPIC_OK) {
        tropic_add_hint("it was asked for by --along");
        return TROPIC_BAD_FILE;
    }
    along->is_weight = column == columns->weight &&
                       (!is_key || tropic_text_equals_in_any_case(tropic_text_of(along->name),
                                                                  tropic_text_of(weight_key)));
    along->is_key = is_key && !along->is_weight;
    split_usual_row(job);
    TROPIC_TRY(tropic_place_along(reader, along, column, columns->from, columns->to));
    pair_along(job, along);
    return TROPIC_OK;
}

/* ---- All together ---- */

static tropic_status choose_ends(choice *job)
{
    const tropic_header *header = job->header;
    tropic_columns *columns = job->columns;
    if (tropic_gives_vertex_columns(&job->reader->options))
        return TROPIC_OK;
    if (header->from == TROPIC_NO_COLUMN)
        return follow_positions(job);
    columns->from = header->from;
    columns->to = header->to;
    columns->most_fields = header->headings.count;
    /* Between blanks a missing field moves the others, and no header is left to tell. */
    columns->least_fields = job->sample->delimiter == ' ' ? header->headings.count : 0;
    if (job->reader->spelling.key)
        columns->most_fields = 3;
    return TROPIC_OK;
}

static tropic_status choose_weight(const choice *job)
{
    tropic_columns *columns = job->columns;
    const int third = job->margin + 2;
    if (job->reader->options.unweighted || tropic_gives_columns(&job->reader->options))
        return TROPIC_OK;
    if (job->header->from != TROPIC_NO_COLUMN)
        return tropic_choose_weight(job->reader, job->sample, job->header, job->margin, columns);
    if (job->sample->usual_fields > third && !(columns->marked && columns->direction == third))
        columns->weight = third;
    return TROPIC_OK;
}

static tropic_status check_choice(const choice *job)
{
    tropic_columns *columns = job->columns;
    const int ends[] = {columns->from, columns->to};
    if (ends[0] == ends[1] || columns->weight == ends[0] || columns->weight == ends[1]) {
        split_usual_row(job);
        return TROPIC_BAD_LINE(&job->reader->source,
                               "column %d would be used twice; give --columns FROM,TO[,WEIGHT] "
                               "with different columns",
                               (ends[0] == ends[1] ? ends[0] : columns->weight) + 1);
    }
    /* A pair of costs says all about direction, and the caller's word comes before any mark. */
    if (columns->forward != TROPIC_NO_COLUMN || job->reader->options.undirected ||
        is_taken(columns, columns->direction))
        columns->direction = TROPIC_NO_COLUMN;
    const int used[] = {
        ends[0],          ends[1],
        columns->weight,  columns->forward,
        columns->reverse, columns->marking == TROPIC_MARKED_BY_KIND ? 0 : columns->direction};
    for (size_t i = 0; i < sizeof used / sizeof *used; i++)
        if (used[i] >= columns->least_fields)
            columns->least_fields = used[i] + 1;
    return TROPIC_OK;
}

tropic_status tropic_choose_columns(tropic_reader *reader, const tropic_sample *sample,
                                    const tropic_header *header, tropic_columns *columns)
{
    enum { NONE = TROPIC_NO_COLUMN };
    choice job = {reader, sample, header, columns, 0};
    *columns = (tropic_columns){
        .weight = NONE,
        .direction = NONE,
        .forward = NONE,
        .reverse = NONE,
        /* SIF may list more vertices after the third field */
        .most_fields = tropic_has_extension(reader->source.path, ".sif") ? 3 : TROPIC_MAX_COLUMNS};
    find_numeric_columns(&job);
    TROPIC_TRY(follow_options(&job));
    TROPIC_TRY(choose_ends(&job));
    find_direction(&job);
    TROPIC_TRY(find_reverse(&job));
    TROPIC_TRY(choose_weight(&job));
    TROPIC_TRY(check_choice(&job));
    for (int k = 0; k < reader->options.along_count; k++)
        TROPIC_TRY(choose_along(&job, &reader->along[k]));
    return TROPIC_OK;
}
