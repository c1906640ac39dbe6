#include "graph/edge_list/header.h"

#include "graph/edge_list/direction.h"

static void find_ends(tropic_header *header)
{
    int found[TROPIC_ROLE_UNKNOWN + 1] = {0}, last[TROPIC_ROLE_UNKNOWN + 1] = {0}, first_end = 0;
    for (int i = 0; i < header->headings.count; i++) {
        const tropic_role role = tropic_role_of(header->headings.field[i]);
        if (found[role]++ == 0 && role == TROPIC_ROLE_EITHER_END)
            first_end = i;
        last[role] = i;
    }
    const bool named = found[TROPIC_ROLE_FROM] || found[TROPIC_ROLE_TO];
    const bool clear = named ? found[TROPIC_ROLE_FROM] == 1 && found[TROPIC_ROLE_TO] == 1
                             : found[TROPIC_ROLE_EITHER_END] == 2;
    header->from = header->to = TROPIC_NO_COLUMN;
    if (clear) {
        header->from = named ? last[TROPIC_ROLE_FROM] : first_end;
        header->to = last[named ? TROPIC_ROLE_TO : TROPIC_ROLE_EITHER_END];
    }
}

/* R's write.table names the rows in a first column that has no heading. */
static bool has_row_names(const tropic_sample *sample, int index, const tropic_fields *headings)
{
    if (index < 0 || index + 1 == sample->count || headings->count != sample->usual_fields - 1)
        return false;
    const tropic_text next = sample->rows[index + 1].text;
    return tropic_text_is(headings->field[0], "v1") ||
           (tropic_text_starts(sample->rows[index].text, "\"") && tropic_text_starts(next, "\"") &&
            tropic_is_digit(next.at[1]));
}

/* Splits a row of the sample, or at index -1 its comment. Returns whether it is all words. */
static bool split_headings(const tropic_sample *sample, int index, tropic_header *header)
{
    tropic_fields *headings = &header->headings;
    header->index = index;
    header->row = index < 0 ? &sample->comment : &sample->rows[index];
    if (!header->row->text.at || tropic_split(header->row->text, sample->delimiter, headings) < 2)
        return false;
    header->row_names = has_row_names(sample, index, headings);
    if (header->row_names) {
        memmove(headings->field + 1, headings->field,
                (size_t)headings->count++ * sizeof *headings->field);
        headings->field[0] = tropic_text_of("");
    }
    find_ends(header);
    for (int i = 0; i < headings->count; i++)
        if (tropic_looks_numeric(headings->field[i]))
            return false;
    return true;
}

/* Between blanks, a count that differs is a title's, or that of headings of two words. */
static bool fits_rows(const tropic_sample *sample, const tropic_header *header)
{
    return (sample->delimiter != ' ' && header->index >= 0) ||
           header->headings.count == sample->usual_fields;
}

/* Whether the next row starts like this one, as "node3 node4" does after "node1 node2". */
static bool next_is_alike(const tropic_sample *sample, const tropic_header *header,
                          tropic_fields *fields)
{
    if (header->index + 1 == sample->count ||
        tropic_split(sample->rows[header->index + 1].text, sample->delimiter, fields) < 1)
        return false;
    const tropic_stem x = tropic_stem_of(header->headings.field[0]),
                      y = tropic_stem_of(fields->field[0]);
    const size_t length = strcspn(x.text, "0123456789");
    return length == strcspn(y.text, "0123456789") &&
           (length == 1 || memcmp(x.text, y.text, length) == 0);
}

static bool names_ends(const tropic_sample *sample, const tropic_header *header,
                       tropic_fields *fields)
{
    const tropic_fields *headings = &header->headings;
    if (header->from == TROPIC_NO_COLUMN)
        return false;
    if (headings->count == 2)
        return header->index < 0 || tropic_role_of(headings->field[0]) != TROPIC_ROLE_EITHER_END ||
               !next_is_alike(sample, header, fields);
    bool weighed = header->index >= 0; /* a comment may be a sentence, such as "from A to B" */
    for (int i = 0; i < headings->count; i++)
        weighed |= tropic_is_weight(tropic_role_of(headings->field[i])) ||
                   tropic_marking_of(headings->field[i]) != TROPIC_UNMARKED;
    return weighed;
}

static bool has_given_names(const tropic_graph_options *options, const tropic_fields *headings)
{
    const char *const names[] = {options->from_name, options->to_name, options->weight_name};
    bool found = false;
    for (int i = 0; i < 3; i++)
        found |= names[i] && tropic_find_heading(headings, names[i]) != TROPIC_NO_COLUMN;
    return found;
}

static bool heads_along(const tropic_graph_options *options, const tropic_fields *headings)
{
    for (int k = 0; k < options->along_count; k++)
        if (tropic_find_heading(headings, options->along[k]) != TROPIC_NO_COLUMN)
            return true;
    return false;
}

static bool heads_directions(const tropic_sample *sample, const tropic_header *header,
                             tropic_fields *fields)
{
    if (header->index + 1 == sample->count)
        return false;
    tropic_split(sample->rows[header->index + 1].text, sample->delimiter, fields);
    for (int i = 2; i < header->headings.count; i++) {
        const tropic_text heading = header->headings.field[i], value = tropic_field_at(fields, i);
        if (tropic_direction_mark_of(tropic_marking_of(heading), value) != TROPIC_NO_MARK ||
            (tropic_reverse_of(heading).text[0] && tropic_looks_numeric(value)))
            return true;
    }
    return false;
}

tropic_status tropic_find_header(tropic_reader *reader, const tropic_sample *sample,
                                 tropic_header *header)
{
    const tropic_graph_options *options = &reader->options;
    const int most = options->has_skip_rows ? options->skip_rows > 0 : TROPIC_MOST_TITLE_ROWS;
    const int rows = most < sample->count ? most : sample->count;
    header->headings.unquoted = malloc(reader->source.capacity + TROPIC_TEXT_PADDING);
    if (!header->headings.unquoted)
        return TROPIC_FAIL(TROPIC_OUT_OF_MEMORY, "out of host memory for a header");
    for (int i = 0; i <= rows; i++) /* the comment comes last */
        if (split_headings(sample, i < rows ? i : -1, header) && fits_rows(sample, header) &&
            names_ends(sample, header, reader->fields))
            return TROPIC_OK;
    for (int i = rows - 1; i >= -1; i--) { /* upwards, as a title may hold a heading's word */
        const bool all_words = split_headings(sample, i, header);
        /* Beside a dictionary, a given name is a vertex's that happens to be a key too. */
        if (header->row->text.at && header->headings.count >= 2 && fits_rows(sample, header) &&
            !tropic_text_starts(tropic_field_at(&header->headings, 2), "{") &&
            (has_given_names(options, &header->headings) ||
             (all_words && (header->row_names || heads_along(options, &header->headings) ||
                            heads_directions(sample, header, reader->fields)))))
            return TROPIC_OK;
    }
    header->row = NULL;
    header->index = -1;
    header->headings.count = 0;
    header->row_names = false;
    header->from = header->to = TROPIC_NO_COLUMN;
    return TROPIC_OK;
}

bool tropic_numbers_columns(const tropic_sample *sample, tropic_fields *fields)
{
    if (tropic_split(sample->rows[0].text, sample->delimiter, fields) != sample->usual_fields)
        return false;
    const int indexed = tropic_text_is_empty(fields->field[0]);
    bool counts_up = fields->count - indexed >= 2;
    for (int32_t i = indexed, value; counts_up && i < fields->count; i++)
        counts_up = tropic_parse_short_digits(fields->field[i], &value) && value == i - indexed;
    if (!counts_up || !indexed)
        return counts_up;
    /* An empty first column throughout is a margin, and no index. */
    return sample->count > 1 && *sample->rows[1].text.at != sample->delimiter;
}
