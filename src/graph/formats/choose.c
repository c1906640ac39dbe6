#include "graph/formats/choose.h"

#include "core/check.h"
#include "graph/common/scope.h"
#include "graph/formats/formats.h"
#include "graph/npy/header.h"
#include "graph/parse/along.h"

#include <inttypes.h>

static const struct {
    const char *name;
    tropic_status (*read)(tropic_reader *reader);
    bool has_columns, has_delimiter;
} formats[] = {[TROPIC_FORMAT_AUTO] = {"auto", NULL, false, false},
               [TROPIC_FORMAT_MTX] = {"mtx", tropic_read_mtx, false, false},
               [TROPIC_FORMAT_GR] = {"gr", tropic_read_dimacs, false, false},
               [TROPIC_FORMAT_EDGES] = {"edges", tropic_read_table, true, true},
               [TROPIC_FORMAT_NPY] = {"npy", tropic_read_npy_graph, false, false},
               [TROPIC_FORMAT_METIS] = {"metis", tropic_read_metis, false, false},
               [TROPIC_FORMAT_TNTP] = {"tntp", tropic_read_tntp, true, true},
               [TROPIC_FORMAT_MATRIX] = {"matrix", tropic_read_table, false, true}};

enum { FORMAT_COUNT = sizeof formats / sizeof *formats };

const char *tropic_format_name(tropic_format format)
{
    return (unsigned)format < FORMAT_COUNT ? formats[format].name : NULL;
}

static tropic_status format_from_name(const char *name, tropic_format *format)
{
    TROPIC_TRY(tropic_check_present("name", name));
    TROPIC_TRY(tropic_check_present("format", format));
    for (int i = 0; i < FORMAT_COUNT; i++) {
        if (strcmp(name, formats[i].name) == 0) {
            *format = (tropic_format)i;
            return TROPIC_OK;
        }
    }
    return TROPIC_FAIL(TROPIC_INVALID_ARGUMENT,
                       "\"%s\" is not one of auto, mtx, gr, edges, npy, metis, tntp, matrix", name);
}

tropic_status tropic_format_from_name(const char *name, tropic_format *format)
{
    tropic_scope scope;
    tropic_scope_begin(&scope, __func__);
    return tropic_scope_end(&scope, format_from_name(name, format));
}

/* Looks for a line that only one format has, and counts the titles above it. */
static tropic_format find_signature(tropic_reader *reader, int64_t *title_lines)
{
    const tropic_source *source = &reader->source;
    tropic_text text = source->unread;
    *title_lines = 0;
    for (int64_t lines = 1, titles = 0;
         !tropic_text_is_empty(text) && titles <= TROPIC_MOST_TITLE_ROWS; lines++) {
        const tropic_text line =
            tropic_text_trim(tropic_take_line(&text, tropic_find_newline(source, text)));
        if (tropic_is_mtx_banner(line))
            return TROPIC_FORMAT_MTX;
        if (tropic_is_tntp_metadata(line))
            return TROPIC_FORMAT_TNTP;
        if (tropic_text_is_empty(line) || *line.at == '%' || *line.at == '#' || *line.at == 'c')
            continue;
        if (tropic_is_dimacs_problem(reader, line) &&
            (!titles || tropic_text_is(reader->fields->field[1], "sp")))
            return TROPIC_FORMAT_GR;
        *title_lines = lines;
        titles++;
    }
    return TROPIC_FORMAT_AUTO;
}

static tropic_status guess_format(tropic_reader *reader, tropic_format *format,
                                  int64_t *title_lines)
{
    const tropic_source *source = &reader->source;
    TROPIC_TRY(tropic_refuse_foreign_text(reader));
    if (tropic_has_extension(source->path, ".mtx"))
        return TROPIC_BAD_LINE(source,
                               "there is no %%%%MatrixMarket banner; use --format mtx if the first "
                               "row holds the sizes, or --format edges if it is an edge");
    const tropic_likeness metis = tropic_likeness_to_metis(reader, title_lines);
    *format = metis == TROPIC_LIKE ? TROPIC_FORMAT_METIS : TROPIC_FORMAT_EDGES;
    if (tropic_has_extension(source->path, ".gr")) {
        *format = TROPIC_FORMAT_GR;
        *title_lines = 0;
    }
    if (metis != TROPIC_MAYBE)
        return TROPIC_OK;
    return tropic_warn(reader, 0,
                       "was read as a list of edges, but may be METIS with a fault; give --format "
                       "metis to find that, or --format edges");
}

static tropic_status recognise_text(tropic_reader *reader, tropic_format *format)
{
    tropic_source *source = &reader->source;
    int64_t title_lines;
    *format = find_signature(reader, &title_lines);
    if (*format == TROPIC_FORMAT_AUTO)
        TROPIC_TRY(guess_format(reader, format, &title_lines));
    if (!title_lines || formats[*format].has_columns) /* those find their own titles */
        return TROPIC_OK;
    if (tropic_gives_columns(&reader->options)) {
        *format = TROPIC_FORMAT_EDGES;
        return TROPIC_OK;
    }
    source->line += title_lines;
    return TROPIC_BAD_LINE(
        source,
        "a file of the format %s starts below this line; give --skip-rows %" PRId64
        ", or --format edges if it is a list of edges",
        formats[*format].name, source->line);
}

static tropic_status begin_text(tropic_reader *reader)
{
    tropic_source *source = &reader->source;
    TROPIC_TRY(tropic_source_begin_text(source));
    while (source->line < reader->options.skip_rows) {
        tropic_text line;
        TROPIC_TRY(tropic_source_line(source, &line));
        if (!line.at)
            return TROPIC_BAD_LINE(source,
                                   "the file ends within the %" PRId64 " lines of --skip-rows",
                                   reader->options.skip_rows);
    }
    return tropic_source_fill(source);
}

static tropic_status check_options_apply(const tropic_reader *reader, tropic_format format)
{
    const tropic_graph_options *options = &reader->options;
    if ((tropic_gives_columns(options) && !formats[format].has_columns) ||
        (options->delimiter && !formats[format].has_delimiter))
        return TROPIC_FAIL(TROPIC_BAD_FILE,
                           "%s: has the format %s, and --columns, --weight and --delimiter are for "
                           "edge lists; drop them, or use --format edges",
                           reader->source.path, formats[format].name);
    return formats[format].has_columns ? TROPIC_OK
                                       : tropic_refuse_along(reader, formats[format].name);
}

tropic_status tropic_parse_graph(tropic_reader *reader)
{
    const tropic_source *source = &reader->source;
    tropic_format *format = &reader->reading.info.format;
    *format = reader->options.format;
    TROPIC_TRY(tropic_refuse_foreign_bytes(reader));
    if (*format == TROPIC_FORMAT_AUTO &&
        (tropic_npy_has_magic(source->unread.at, tropic_text_length(source->unread)) ||
         tropic_has_extension(source->path, ".npy")))
        *format = TROPIC_FORMAT_NPY;
    if (*format != TROPIC_FORMAT_NPY)
        TROPIC_TRY(begin_text(reader));
    if (*format == TROPIC_FORMAT_AUTO)
        TROPIC_TRY(recognise_text(reader, format));
    TROPIC_TRY(check_options_apply(reader, *format));
    TROPIC_TRY(formats[*format].read(reader));
    if (reader->options.zeros == TROPIC_ZEROS_NONE && !reader->dense)
        return TROPIC_FAIL(TROPIC_BAD_FILE,
                           "%s: lists its edges, and --zeros is for dense matrices; drop it",
                           source->path);
    return TROPIC_OK;
}
