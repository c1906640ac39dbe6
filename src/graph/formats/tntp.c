/* TNTP, the format of Transportation Networks for Research: "<KEY> value" lines, comments after
 * "~", and one link a line that ends in ";". */
#include "core/arithmetic.h"
#include "core/memory.h"
#include "graph/formats/declared.h"
#include "graph/formats/formats.h"
#include "graph/parse/along.h"
#include "graph/parse/headings.h"
#include "graph/parse/name_table.h"

#include <inttypes.h>

enum { INIT_NODE, TERM_NODE, CAPACITY, LENGTH, FREE_FLOW_TIME };

/* A header alone must not cost gigabytes. */
enum { MOST_ZONES = 1 << 24 };

static const char standard_headings[80 + TROPIC_TEXT_PADDING] =
    "init_node term_node capacity length free_flow_time b power speed toll link_type";

typedef struct tntp {
    int64_t nodes, links;
    int64_t first_through; /* the nodes below it are zones, if it is above 1 */
    int columns[3];        /* from, to and weight */
    int width;             /* of the first link */
    tropic_name_table names;
    bool renamed;  /* some node is no number from 1 to `nodes` */
    char *comment; /* the last above the links, which heads their columns */
    int64_t comment_line;
} tntp;

bool tropic_is_tntp_metadata(tropic_text line)
{
    return tropic_text_starts_in_any_case(line, "<NUMBER OF ");
}

static tropic_text trim_row(tropic_text line)
{
    line = tropic_text_trim(line);
    line.end -= line.at < line.end && line.end[-1] == ';';
    return tropic_text_trim(line);
}

static tropic_status read_if_key(const tropic_reader *reader, tropic_text line, const char *key,
                                 const char *what, int64_t *value)
{
    if (!tropic_text_starts_in_any_case(line, key))
        return TROPIC_OK;
    return tropic_parse_count(reader, trim_row((tropic_text){line.at + strlen(key), line.end}),
                              what, value);
}

/* Titles may stand above the metadata. */
static tropic_status read_metadata(tropic_reader *reader, tntp *file)
{
    const tropic_source *source = &reader->source;
    for (tropic_text line = tropic_text_of("");
         !tropic_text_starts_in_any_case(line, "<END OF METADATA>");) {
        TROPIC_TRY(tropic_source_line(&reader->source, &line));
        if (!line.at)
            return TROPIC_BAD_LINE(source, "the file has no line <END OF METADATA>, as TNTP has");
        line = tropic_text_trim(line);
        TROPIC_TRY(read_if_key(reader, line, "<NUMBER OF NODES>", "nodes", &file->nodes));
        TROPIC_TRY(read_if_key(reader, line, "<NUMBER OF LINKS>", "links", &file->links));
        TROPIC_TRY(
            read_if_key(reader, line, "<FIRST THRU NODE>", "the first node", &file->first_through));
        if (file->first_through > 1 && !reader->options.takes_zones)
            return TROPIC_BAD_LINE(
                source,
                "<FIRST THRU NODE> makes nodes 1 to %" PRId64 " zones that paths "
                "may not cross, which the caller does not honour (see takes_zones); to let paths "
                "cross them, read a copy without that line: zgrep -iv 'FIRST THRU "
                "NODE' %s > crossable.tntp",
                file->first_through - 1, tropic_shell_path(source->path).text);
    }
    if (file->nodes < 0 || file->links < 0)
        return TROPIC_BAD_LINE(
            source, "the metadata lack <NUMBER OF NODES> or <NUMBER OF LINKS>, as a "
                    "table of trips does; the network is the file that ends in _net.tntp");
    return tropic_declare_vertices(reader, file->nodes, file->nodes, 1);
}

/* The next link, without its ";". At the end of the file link->at is NULL. */
static tropic_status next_link(tropic_source *source, tntp *file, tropic_text *link)
{
    for (;;) {
        TROPIC_TRY(tropic_source_line(source, link));
        if (!link->at)
            return TROPIC_OK;
        *link = trim_row(*link);
        if (!tropic_text_is_empty(*link) && *link->at != '~')
            return TROPIC_OK;
        if (file->width || tropic_text_length(*link) < 2)
            continue;
        const tropic_text comment = tropic_text_trim((tropic_text){link->at + 1, link->end});
        free(file->comment);
        file->comment = tropic_host_zeros(
            (int64_t)tropic_text_length(comment) + TROPIC_TEXT_PADDING, 1, "a comment");
        if (!file->comment)
            return TROPIC_OUT_OF_MEMORY;
        memcpy(file->comment, comment.at, tropic_text_length(comment));
        file->comment_line = source->line;
    }
}

/* The file's own headings, if `own` and it has them. Otherwise the format's. */
static const tropic_fields *split_headings(tropic_reader *reader, const tntp *file, bool own)
{
    tropic_fields *fields = reader->fields;
    const tropic_text comment = tropic_text_of(own && file->comment ? file->comment : "");
    const int count = tropic_split(comment, tropic_text_has(comment, '\t') ? '\t' : ' ', fields);
    if (count <= FREE_FLOW_TIME || count > file->width)
        tropic_split(tropic_text_of(standard_headings), ' ', fields);
    return fields;
}

static tropic_status find_column(tropic_reader *reader, const tntp *file, const char *name,
                                 int *column)
{
    if (!name)
        return TROPIC_OK;
    *column = tropic_find_heading(split_headings(reader, file, true), name);
    if (*column >= 0)
        return TROPIC_OK;
    /* The first five columns are the same in every network. */
    *column = tropic_find_heading(split_headings(reader, file, false), name);
    if (*column >= 0 && *column <= FREE_FLOW_TIME)
        return TROPIC_OK;
    reader->source.line = file->comment ? file->comment_line : reader->source.line;
    return tropic_blame_heading(&reader->source, split_headings(reader, file, true), name);
}

static tropic_status choose_along(tropic_reader *reader, const tntp *file,
                                  tropic_along_column *along)
{
    int column = tropic_along_number(along->name) - 1;
    if (column < 0 && find_column(reader, file, along->name, &column) != TROPIC_OK) {
        tropic_add_hint("it was asked for by --along");
        return TROPIC_BAD_FILE;
    }
    return tropic_place_along(reader, along, column, file->columns[0], file->columns[1]);
}

static tropic_status choose_columns(tropic_reader *reader, tntp *file)
{
    const tropic_graph_options *options = &reader->options;
    int *column = file->columns;
    column[0] = INIT_NODE;
    column[1] = TERM_NODE;
    column[2] = options->weight_column - 1;
    TROPIC_TRY(find_column(reader, file, options->from_name, &column[0]));
    TROPIC_TRY(find_column(reader, file, options->to_name, &column[1]));
    TROPIC_TRY(find_column(reader, file, options->weight_name, &column[2]));
    if (options->unweighted) {
        column[2] = TROPIC_NO_COLUMN;
    } else if (!tropic_gives_columns(options) && options->semiring != TROPIC_OR_AND) {
        if (!tropic_role_suits(TROPIC_ROLE_CAPACITY, options->semiring))
            return TROPIC_BAD_LINE(&reader->source,
                                   "a TNTP link has several weights; give --weight length, "
                                   "--weight free_flow_time, or --unweighted");
        column[2] = CAPACITY;
    }
    tropic_graph_info *info = &reader->reading.info;
    tropic_graph_column *const notes[] = {&info->from, &info->to, &info->weight};
    const tropic_fields *headings = split_headings(reader, file, true);
    for (int i = 0; i < 3 && column[i] != TROPIC_NO_COLUMN; i++) {
        if (column[i] >= file->width)
            return TROPIC_BAD_LINE(&reader->source, "the link has %d fields, and so no column %d",
                                   file->width, column[i] + 1);
        TROPIC_TRY(tropic_note_column(notes[i], column[i], tropic_field_at(headings, column[i])));
    }
    for (int k = 0; k < options->along_count; k++)
        TROPIC_TRY(choose_along(reader, file, &reader->along[k]));
    return TROPIC_OK;
}

/* Tabs keep the place of an empty field, but some files have spaces, or align with tabs. */
static int split_link(tropic_text link, int width, tropic_fields *fields)
{
    const int words = tropic_split(link, ' ', fields);
    if (words == width || !width)
        return words;
    return tropic_split(link, '\t', fields) > words ? fields->count
                                                    : tropic_split(link, ' ', fields);
}

static tropic_status read_link(tropic_reader *reader, tntp *file, tropic_text link)
{
    const tropic_text *field = reader->fields->field;
    const int count = split_link(link, file->width, reader->fields);
    if (count == TROPIC_BAD_QUOTES)
        return tropic_blame_quotes(&reader->source, link);
    if (!file->width) {
        file->width = count;
        TROPIC_TRY(choose_columns(reader, file));
        split_link(link, count, reader->fields);
    }
    if (count != file->width)
        return TROPIC_BAD_LINE(&reader->source, "the link has %d fields, and the first has %d",
                               count, file->width);
    int32_t ends[2];
    for (int i = 0; i < 2; i++) {
        const tropic_text name = field[file->columns[i]];
        if (!tropic_looks_numeric(name))
            return TROPIC_BAD_LINE(&reader->source, "the node \"%s\" is not a number",
                                   tropic_excerpt_of(name).text);
        TROPIC_TRY(tropic_name_table_add(&file->names, &reader->source, name, &ends[i]));
        file->renamed |= ends[i] < 1 || ends[i] > file->nodes;
    }
    tropic_number weight = tropic_whole(1);
    if (file->columns[2] != TROPIC_NO_COLUMN)
        TROPIC_TRY(tropic_parse_weight(&reader->spelling, &reader->source, field[file->columns[2]],
                                       &weight));
    if (!reader->along)
        return tropic_add_edge(reader, ends[0], ends[1], weight);
    TROPIC_TRY(tropic_parse_along(reader, false));
    return tropic_edge_set_add_row(&reader->edges, &reader->source,
                                   tropic_edge_key(ends[0], ends[1]), TROPIC_ONE_WAY, weight,
                                   reader->values);
}

static tropic_status read_links(tropic_reader *reader, tntp *file)
{
    for (int64_t found = 0;; found++) {
        tropic_text link;
        TROPIC_TRY(next_link(&reader->source, file, &link));
        if (!link.at || found == file->links) {
            reader->fields->count = link.at != NULL;
            TROPIC_TRY(tropic_check_record_count(reader, found, file->links, "links"));
            break;
        }
        TROPIC_TRY(read_link(reader, file, link));
    }
    if (file->renamed) /* as in Munich's network */
        return tropic_name_table_finish(&file->names, reader, &reader->edges);
    const tropic_edge_records *list = &reader->edges.of[TROPIC_ONE_WAY];
    for (int64_t e = 0; e < list->count; e++)
        list->records[e].key -= tropic_edge_key(1, 1);
    return TROPIC_OK;
}

/* Columns by number count as they do in any table, and the vertices are those that appear. */
static tropic_status read_as_table(tropic_reader *reader)
{
    reader->names = (tropic_names){0};
    reader->options.format = TROPIC_FORMAT_TNTP;
    const tropic_status status = tropic_read_table(reader);
    if (status == TROPIC_BAD_FILE)
        tropic_add_hint("a tab before a link makes an empty column 1, and --weight alone needs no "
                        "--columns or --delimiter");
    return status;
}

static bool is_zone(const tntp *file, const tropic_names *names, int64_t vertex)
{
    char buffer[TROPIC_GRAPH_NAME_BYTES];
    const char *name = tropic_names_at(names, vertex, buffer);
    return strtoll(name, NULL, 10) < file->first_through;
}

/* Integer names ascend, so the zones come first. */
static tropic_status list_zones(tropic_reader *reader, const tntp *file)
{
    const tropic_names *names = &reader->names;
    if (names->texts && !names->numeric)
        return TROPIC_FAIL(TROPIC_BAD_FILE,
                           "%s: some nodes are no integers, so <FIRST THRU NODE> does not say "
                           "which are zones; correct them, or check --columns",
                           reader->source.path);
    int64_t count = 0;
    if (!names->texts && !names->ids)
        count = tropic_min(file->first_through - names->first, names->count);
    while (count < names->count && is_zone(file, names, count))
        count++;
    if (count > MOST_ZONES)
        return TROPIC_FAIL(TROPIC_BAD_FILE,
                           "%s: <FIRST THRU NODE> makes %" PRId64
                           " zones, which are more than the limit of %d",
                           reader->source.path, count, MOST_ZONES);
    if (count == 0)
        return TROPIC_OK;
    int32_t *zones = tropic_host_array(count, sizeof *zones, "the zones");
    if (!zones)
        return TROPIC_OUT_OF_MEMORY;
    for (int32_t vertex = 0; vertex < count; vertex++)
        zones[vertex] = vertex;
    reader->reading.zones = zones;
    reader->reading.zone_count = count;
    return TROPIC_OK;
}

tropic_status tropic_read_tntp(tropic_reader *reader)
{
    const tropic_graph_options *options = &reader->options;
    tntp file = {.nodes = -1, .links = -1};
    TROPIC_TRY(read_metadata(reader, &file));
    const tropic_status status = options->from_column || options->to_column || options->delimiter
                                     ? read_as_table(reader)
                                     : read_links(reader, &file);
    tropic_name_table_free(&file.names);
    free(file.comment);
    return status == TROPIC_OK && file.first_through > 1 ? list_zones(reader, &file) : status;
}
