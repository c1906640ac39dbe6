#include "base/options.h"

#include "base/numbers.h"
#include "base/text.h"

#include <getopt.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_RANKS = 1 << 24, MAX_BLOCK = 1 << 24, MAX_COLUMN = 65536 };

enum flag_code {
    HELP = 'h',
    OUTPUT = 'o',
    PRED = 256,
    WITNESS,
    SOURCES,
    TARGETS,
    NO_THROUGH,
    CUTOFF,
    NEAREST,
    ORIGINS,
    PER_SOURCE,
    ALONG,
    METHOD,
    JSON,
    DRY_RUN,
    RANKS,
    SEMIRING,
    TYPE,
    DEVICE,
    TRANSPORT,
    GRID,
    BLOCK,
    UNDIRECTED,
    UNWEIGHTED,
    COLUMNS,
    WEIGHT,
    ZEROS,
    SKIP_ROWS,
    DELIMITER,
    DECIMAL,
    FORMAT,
    CHECKPOINT,
    CHECKPOINT_EVERY,
    TIME_LIMIT,
    SEED,
    DEGREE,
    MAX_WEIGHT
};

#define TIME "seconds, M:SS, H:MM:SS or D-H:MM:SS"

static const struct flag {
    const char *name;
    enum flag_code code;
    int commands;
    const char *takes; /* NULL for a switch */
} flags[] = {
    {"help", HELP, APSP | PATH | GEMM | GENERATE | INFO, NULL},
    {"output", OUTPUT, APSP | GEMM | GENERATE, "a file name"},
    {"pred", PRED, APSP, "a file name"},
    /* These were unambiguous in version 1.0. */
    {"o", OUTPUT, APSP, "a file name"},
    {"p", PRED, APSP, "a file name"},
    {"witness", WITNESS, GEMM, "a file name"},
    {"sources", SOURCES, APSP, "V,V,... or @FILE"},
    {"targets", TARGETS, APSP, "V,V,... or @FILE"},
    {"no-through", NO_THROUGH, APSP, "V,V,... or @FILE"},
    {"cutoff", CUTOFF, APSP, "a distance"},
    {"nearest", NEAREST, APSP, NULL},
    {"origins", ORIGINS, APSP, "a file name"},
    {"per-source", PER_SOURCE, APSP, "a file name"},
    {"along", ALONG, APSP, "COLUMN=FILE, up to 8 times"},
    {"method", METHOD, APSP, "auto, dense, elimination, tree or dijkstra"},
    {"json", JSON, APSP | PATH | INFO, NULL},
    {"dry-run", DRY_RUN, APSP, NULL},
    {"ranks", RANKS, APSP, "a count of ranks, up to 16777216"},
    {"semiring", SEMIRING, APSP | GEMM, "a semiring's name"},
    {"type", TYPE, APSP | GEMM, "auto, f32, f64, i16, i32, i64 or bool"},
    {"device", DEVICE, APSP | GEMM, "auto, cpu or cuda"},
    {"transport", TRANSPORT, APSP | GEMM, "host, mpi or nccl"},
    {"grid", GRID, APSP | GEMM, "ROWSxCOLUMNS, such as 2x4"},
    {"block", BLOCK, APSP, "a count of vertices, up to 16777216"},
    {"undirected", UNDIRECTED, APSP, NULL},
    {"unweighted", UNWEIGHTED, APSP, NULL},
    {"columns", COLUMNS, APSP, "U,V or U,V,W: different columns, by name or counted from 1"},
    {"weight", WEIGHT, APSP, "a column, by name or counted from 1"},
    {"zeros", ZEROS, APSP, "edge or none"},
    {"skip-rows", SKIP_ROWS, APSP, "a count of lines"},
    {"delimiter", DELIMITER, APSP, "one character, tab or space"},
    {"decimal", DECIMAL, APSP, "point or comma"},
    {"format", FORMAT, APSP, "mtx, gr, edges, npy, metis, tntp or matrix"},
    {"format", FORMAT, GENERATE, "mtx, gr, edges or npy"},
    {"checkpoint", CHECKPOINT, APSP, "a directory"},
    {"checkpoint-every", CHECKPOINT_EVERY, APSP, TIME},
    {"time-limit", TIME_LIMIT, APSP, TIME},
    {"seed", SEED, GENERATE, "a whole number from 0"},
    {"degree", DEGREE, GENERATE, "a count of edges from 1"},
    {"max-weight", MAX_WEIGHT, GENERATE, "a whole number from 1 to 16777216"},
};

static bool is(const char *text, const char *word)
{
    return strcmp(text, word) == 0;
}

static bool parse_column(const char *text, int *number, const char **name)
{
    int64_t value = 0;
    *name = text[strspn(text, "-0123456789")] ? text : NULL;
    const bool valid = *name || parse_integer(text, 1, MAX_COLUMN, &value);
    *number = (int)value;
    return valid;
}

static bool parse_columns(const char *text, options *parsed)
{
    tropic_graph_options *graph = &parsed->graph;
    char *rest = parsed->column_names;
    if (snprintf(rest, sizeof parsed->column_names, "%s", text) >= (int)sizeof parsed->column_names)
        return false;
    const char *from = strsep(&rest, ","), *to = strsep(&rest, ","), *weight = strsep(&rest, ",");
    graph->weight_column = 0;
    graph->weight_name = NULL;
    return to && !rest && !is(from, to) &&
           parse_column(from, &graph->from_column, &graph->from_name) &&
           parse_column(to, &graph->to_column, &graph->to_name) &&
           (!weight || (!is(weight, from) && !is(weight, to) &&
                        parse_column(weight, &graph->weight_column, &graph->weight_name)));
}

static bool parse_delimiter(const char *text, int *delimiter)
{
    const bool tab = is(text, "tab") || is(text, "\\t"), space = is(text, "space");
    *delimiter = (unsigned char)*text;
    if (tab || space)
        *delimiter = tab ? '\t' : ' ';
    return tab || space || strlen(text) == 1;
}

static bool parse_decimal(const char *text, int *mark)
{
    *mark = is(text, "comma") || is(text, ",") ? ',' : '.';
    return *mark == ',' || is(text, "point") || is(text, ".");
}

static bool parse_device(const char *text, device_choice *device)
{
    static const char *const names[] = {"auto", "cpu", "cuda"};
    for (int i = 0; i < COUNT_OF(names); i++)
        if (is(text, names[i])) {
            *device = (device_choice)i;
            return true;
        }
    return false;
}

static bool parse_name(const char *text, const char **name)
{
    *name = text;
    return *text != '\0';
}

static bool parse_method(const char *text, tropic_method *method)
{
    for (*method = 0; tropic_method_name(*method); ++*method)
        if (is(text, tropic_method_name(*method)))
            return true;
    return false;
}

static bool parse_cutoff(const char *text, options *parsed)
{
    char *end;
    parsed->cutoff = strtod(text, &end);
    return parsed->has_cutoff = end > text && !*end && !isnan(parsed->cutoff);
}

/* A file's name is likelier than a column's to hold an equals sign. */
static bool parse_along(const char *text, options *parsed)
{
    tropic_graph_options *graph = &parsed->graph;
    const char *sign = strchr(text, '=');
    if (!sign || sign == text || !sign[1] || graph->along_count == TROPIC_MPI_MAX_SKIMS ||
        sign - text >= (int)sizeof *parsed->along_names)
        return false;
    graph->along = parsed->along;
    parsed->along[graph->along_count] =
        memcpy(parsed->along_names[graph->along_count], text, (size_t)(sign - text));
    parsed->sums[graph->along_count++] = sign + 1;
    return true;
}

static void apply_switch(enum flag_code code, options *parsed)
{
    parsed->help |= code == HELP;
    parsed->json |= code == JSON;
    parsed->nearest |= code == NEAREST;
    parsed->dry_run |= code == DRY_RUN;
    parsed->graph.undirected |= code == UNDIRECTED;
    parsed->graph.unweighted |= code == UNWEIGHTED;
}

static bool apply_value(enum flag_code code, const char *value, options *parsed)
{
    tropic_graph_options *graph = &parsed->graph;
    switch (code) {
    case OUTPUT:
        return parse_name(value, &parsed->output);
    case PRED:
        return parse_name(value, &parsed->pred);
    case WITNESS:
        return parse_name(value, &parsed->witness);
    case SOURCES:
        return parse_name(value, &parsed->sources);
    case TARGETS:
        return parse_name(value, &parsed->targets);
    case NO_THROUGH:
        return parse_name(value, &parsed->no_through);
    case CUTOFF:
        return parse_cutoff(value, parsed);
    case ORIGINS:
        return parse_name(value, &parsed->origins);
    case PER_SOURCE:
        return parse_name(value, &parsed->per_source);
    case ALONG:
        return parse_along(value, parsed);
    case METHOD:
        return parse_method(value, &parsed->method);
    case CHECKPOINT:
        return parse_name(value, &parsed->checkpoint);
    case RANKS:
        return parse_integer(value, 1, MAX_RANKS, &parsed->ranks);
    case SEMIRING:
        return tropic_semiring_from_name(value, &graph->semiring) == TROPIC_OK;
    case TYPE:
        graph->has_type = !is(value, "auto");
        return !graph->has_type || tropic_type_from_name(value, &graph->type) == TROPIC_OK;
    case DEVICE:
        return parse_device(value, &parsed->device);
    case TRANSPORT:
        parsed->transport = value;
        return is(value, "host") || is(value, "mpi") || is(value, "nccl");
    case GRID:
        return parse_shape(value, &parsed->grid_rows, &parsed->grid_cols);
    case BLOCK:
        return parse_integer(value, 1, MAX_BLOCK, &parsed->block);
    case COLUMNS:
        return parse_columns(value, parsed);
    case WEIGHT:
        return parse_name(value, &parsed->weight);
    case ZEROS:
        graph->zeros = is(value, "none") ? TROPIC_ZEROS_NONE : TROPIC_ZEROS_EDGE;
        return is(value, "none") || is(value, "edge");
    case SKIP_ROWS:
        graph->has_skip_rows = 1;
        return parse_integer(value, 0, INT64_MAX, &graph->skip_rows);
    case DELIMITER:
        return parse_delimiter(value, &graph->delimiter);
    case DECIMAL:
        return parse_decimal(value, &graph->decimal_mark);
    case FORMAT:
        return tropic_format_from_name(value, &graph->format) == TROPIC_OK;
    case CHECKPOINT_EVERY:
        return parse_time(value, &parsed->checkpoint_every);
    case TIME_LIMIT:
        return parse_time(value, &parsed->time_limit);
    case SEED:
        return parse_integer(value, 0, INT64_MAX, &parsed->seed);
    case DEGREE:
        return parse_integer(value, 1, INT32_MAX, &parsed->degree);
    case MAX_WEIGHT:
        return parse_integer(value, 1, 1 << 24, &parsed->max_weight);
    default:
        return false;
    }
}

static const struct flag *flag_for(int code, command_id command)
{
    for (int i = 0; i < COUNT_OF(flags); i++)
        if ((int)flags[i].code == code && (flags[i].commands & (int)command))
            return &flags[i];
    return NULL;
}

static outcome apply(command_id command, int code, char **argv, options *parsed)
{
    const struct flag *flag = flag_for(code == ':' ? optopt : code, command);
    if (!flag) {
        const char letter[] = {'-', (char)(code == '?' || code == ':' ? optopt : code), '\0'};
        const bool is_long = code == '?' && (optopt == 0 || flag_for(optopt, command));
        return FAIL(BAD_INPUT, "%s has no option %s; see `tropic %s --help`", argv[0],
                    is_long ? argv[optind - 1] : letter, argv[0]);
    }
    if (code == ':')
        return FAIL(BAD_INPUT, "--%s needs a value: %s", flag->name, flag->takes);
    if ((code == TARGETS && parsed->targets) || (code == NO_THROUGH && parsed->no_through))
        return FAIL(BAD_INPUT, "--%s is given twice; give one list", flag->name);
    apply_switch(flag->code, parsed);
    if (!flag->takes || apply_value(flag->code, optarg, parsed))
        return DONE;
    if (flag->code == SEMIRING)
        return FAIL(BAD_INPUT, "--semiring: %s", library_message());
    return FAIL(BAD_INPUT, "--%s takes %s, not \"%s\"", flag->name, flag->takes, optarg);
}

static outcome check_combination(command_id command, options *parsed)
{
    tropic_graph_options *graph = &parsed->graph;
    if (parsed->weight && (graph->unweighted || graph->weight_column || graph->weight_name))
        return FAIL(BAD_INPUT, "--weight excludes --unweighted and a third of --columns; give one");
    if (parsed->weight && !parse_column(parsed->weight, &graph->weight_column, &graph->weight_name))
        return FAIL(BAD_INPUT, "--weight takes a column, by name or counted from 1");
    if (command == GENERATE && graph->format > TROPIC_FORMAT_NPY)
        return FAIL(BAD_INPUT, "generate writes only --format mtx, gr, edges or npy");
    if (parsed->pred && (parsed->targets || parsed->nearest))
        return FAIL(BAD_INPUT, "--pred cannot go with %s: a path needs its source's whole row",
                    parsed->targets ? "--targets" : "--nearest");
    if (parsed->origins && !parsed->nearest)
        return FAIL(BAD_INPUT, "--origins needs --nearest");
    if (parsed->nearest && !parsed->sources)
        return FAIL(BAD_INPUT, "--nearest needs --sources");
    if (parsed->ranks && !parsed->dry_run)
        return FAIL(BAD_INPUT,
                    "--ranks goes with --dry-run; to run on %" PRId64 " ranks, start "
                    "the command with mpirun or srun",
                    parsed->ranks);
    if (!parsed->checkpoint && (isfinite(parsed->time_limit) || isfinite(parsed->checkpoint_every)))
        return FAIL(BAD_INPUT, "--%s needs --checkpoint DIR",
                    isfinite(parsed->time_limit) ? "time-limit" : "checkpoint-every");
    if (!graph->has_type)
        return DONE;
    if (command == APSP && (graph->type == TROPIC_U32 || graph->type == TROPIC_U64))
        return FAIL(BAD_INPUT, "--type %s is for gemm alone", tropic_type_name(graph->type));
    uint64_t zero;
    return check(tropic_semiring_zero(graph->semiring, graph->type, &zero));
}

outcome options_parse(command_id command, int argc, char **argv, options *parsed)
{
    struct option table[COUNT_OF(flags) + 1] = {{0}};
    for (int i = 0, used = 0; i < COUNT_OF(flags); i++)
        if (flags[i].commands & (int)command)
            table[used++] =
                (struct option){flags[i].name, flags[i].takes ? required_argument : no_argument,
                                NULL, (int)flags[i].code};
    *parsed = (options){
        .graph = TROPIC_GRAPH_OPTIONS_INIT, .checkpoint_every = INFINITY, .time_limit = INFINITY};
    parsed->graph.takes_zones = 1;
    for (int code; (code = getopt_long(argc, argv, ":ho:", table, NULL)) != -1;)
        TRY(apply(command, code, argv, parsed));
    parsed->operands = argv + optind;
    parsed->operand_count = argc - optind;
    return parsed->help ? DONE : check_combination(command, parsed);
}
