/* tropic apsp: turns the options into a batch job of the library, and its outcome into words. */
#include "base/numbers.h"
#include "commands/commands.h"
#include "commands/outputs.h"
#include "commands/report.h"
#include "launch/device.h"
#include "launch/progress.h"
#include "launch/signals.h"
#include "launch/world.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    DISTANCES,
    PREDECESSORS,
    ORIGINS,
    PER_SOURCE,
    NAMES,
    ROW_NAMES,
    SUMS,
    OUTPUTS = MAX_OUTPUTS
};

typedef struct run_state {
    job shown;
    tropic_mpi_checkpoint *checkpoint;
    tropic_phase phase;
    bool works; /* set-up is over */
} run_state;

/* A dry run may plan for more ranks than it has, or for a GPU that this machine lacks. */
static outcome start(run_state *run, tropic_mpi_scenario *scenario)
{
    const options *given = run->shown.given;
    const bool elsewhere = given->dry_run && (given->ranks || given->grid_rows);
    const int64_t in_grid = (int64_t)given->grid_rows * given->grid_cols;
    if (elsewhere && in_grid &&
        in_grid != (given->ranks ? given->ranks : smaller(in_grid, 1 << 24)))
        return FAIL(BAD_INPUT, "--grid %dx%d has %" PRId64 " ranks, which --ranks must match",
                    given->grid_rows, given->grid_cols, in_grid);
    TRY(world_arrange(elsewhere ? 0 : given->grid_rows, elsewhere ? 0 : given->grid_cols));
    char ids[PATH_MAX], row_ids[PATH_MAX];
    const char *matrix = given->output    ? given->output
                         : given->pred    ? given->pred
                         : given->origins ? given->origins
                                          : given->sums[0];
    /* Rows need names of their own where neither --sources nor the columns give them. */
    const char *first = matrix ? matrix : given->per_source;
    const bool names_rows = first && !given->sources && (given->targets || !matrix);
    const char *names[OUTPUTS] = {given->output,       given->pred,
                                  given->origins,      given->per_source,
                                  matrix ? ids : NULL, names_rows ? row_ids : NULL};
    const char *const inputs[] = {given->operands[0], vertices_file(given->sources),
                                  vertices_file(given->targets), vertices_file(given->no_through)};
    memcpy(names + SUMS, given->sums, sizeof given->sums);
    if (matrix)
        names_path(matrix, COLUMN_NAMES_SUFFIX, ids);
    if (names_rows)
        names_path(first, ROW_NAMES_SUFFIX, row_ids);
    TRY(outputs_check(names, OUTPUTS, inputs, COUNT_OF(inputs)));
    const bool any_gpu = given->dry_run && given->device == DEVICE_CUDA;
    TRY(device_choose(any_gpu ? DEVICE_AUTO : given->device));
    TRY(device_connect(given));
    run->shown.on_gpu = world.on_gpu || any_gpu;
    *scenario = (tropic_mpi_scenario){sizeof *scenario,  (int)(in_grid ? in_grid : given->ranks),
                                      given->grid_rows,  any_gpu,
                                      given->output,     given->pred,
                                      given->checkpoint, given->origins,
                                      given->per_source, given->sums};
    if (given->dry_run)
        return DONE;
    if (given->checkpoint)
        TRY(check_together(
            tropic_mpi_checkpoint_open(world.grid, given->checkpoint, &run->checkpoint)));
    return outputs_open(names, OUTPUTS);
}

typedef struct steps_phrase {
    char text[128];
} steps_phrase;

static steps_phrase steps_done(const tropic_mpi_apsp_report *report)
{
    steps_phrase steps;
    int length = 0;
    if (report->core > 0)
        length = snprintf(steps.text, sizeof steps.text, "%" PRId64 " of %" PRId64 " pivots and ",
                          report->pivots_done, report->core);
    snprintf(steps.text + length, sizeof steps.text - (size_t)length,
             "%" PRId64 " of %" PRId64 " rows", report->rows_done, report->rows);
    return steps;
}

static int on_progress(tropic_phase phase, int64_t done, int64_t total, void *user_data)
{
    run_state *run = user_data;
    const tropic_mpi_apsp_report *report = &run->shown.report;
    if (phase == TROPIC_PHASE_SETUP && done == total) {
        run->works = true;
        warn_of_nans(run->shown.graph.path, report->nan_count, "no edge");
        if (report->resumed)
            say("resuming from the checkpoint in %s, with %s done by the method %s",
                run->shown.given->checkpoint, steps_done(report).text,
                tropic_method_name(report->method));
        run->phase =
            report->pivots_done < report->core ? TROPIC_PHASE_PIVOTS : TROPIC_PHASE_SOURCES;
        if (run->phase == TROPIC_PHASE_PIVOTS)
            progress_begin("pivots", report->pivots_done, report->core);
        else
            progress_begin("rows", report->rows_done, report->rows);
    } else if (phase == run->phase) {
        progress_update(done);
    }
    if (phase == TROPIC_PHASE_PIVOTS && done == total) {
        run->phase = TROPIC_PHASE_SOURCES;
        progress_begin("rows", report->rows_done, report->rows);
    }
    return signals_stop_request();
}

static const char *improving_cycle(tropic_semiring semiring)
{
    switch (semiring) {
    case TROPIC_MIN_PLUS:
        return "a negative cycle";
    case TROPIC_MAX_PLUS:
        return "a positive cycle";
    case TROPIC_MAX_TIMES:
        return "a cycle whose product is above 1";
    case TROPIC_MIN_TIMES:
        return "a cycle whose product is below 1";
    case TROPIC_MAX_MIN:
    case TROPIC_MIN_MAX:
    case TROPIC_OR_AND:
        break;
    }
    return "an improving cycle";
}

static outcome explain_stop(const run_state *run, int request)
{
    const tropic_mpi_apsp_report *report = &run->shown.report;
    const char *cause = !request             ? "before the time limit"
                        : request == SIGTERM ? "on SIGTERM"
                                             : "on SIGUSR1";
    if (!run->works)
        return FAIL(
            STOPPED,
            "stopped %s while setting up, with nothing new to save. The same command resumes",
            cause);
    return FAIL(STOPPED, "stopped %s, with %s in the checkpoint in %s. The same command resumes",
                cause, steps_done(report).text, run->shown.given->checkpoint);
}

/* The library's refusal, in the command's words. */
static outcome name_flags(void)
{
    static const char *const starts[][2] = {
        {"the method ", "--method "},
        {"cutoff ", "--cutoff "},
        {"predecessors cannot go with a cutoff ", "--pred cannot go with --cutoff "}};
    for (int i = 0; i < COUNT_OF(starts); i++)
        if (strncmp(failure_message, starts[i][0], strlen(starts[i][0])) == 0)
            return FAIL(BAD_INPUT, "%s%s", starts[i][1], failure_message + strlen(starts[i][0]));
    return BAD_INPUT;
}

static outcome explain(const run_state *run, tropic_status status)
{
    const tropic_mpi_apsp_report *report = &run->shown.report;
    const outcome result = check_together(status);
    char buffer[TROPIC_GRAPH_NAME_BYTES];
    if (result == STOPPED)
        return explain_stop(run, report->stop_request);
    if (result == CYCLE && report->cycle_vertex >= 0)
        return FAIL(CYCLE, "%s has %s through vertex %s, so paths improve for ever%s",
                    run->shown.graph.path, improving_cycle(run->shown.given->graph.semiring),
                    input_vertex_name(&run->shown.graph, report->cycle_vertex, buffer),
                    is_float(report->type) ? " (or one within rounding of that)" : "");
    if (status == TROPIC_OVERFLOW) /* The library's message ends with the wider type. */
        return FAIL(FAILED, "overflow: a distance does not fit %s; use --type%s",
                    tropic_type_name(report->type), strrchr(failure_message, ' '));
    if (status == TROPIC_UNSUPPORTED)
        return name_flags();
    return status == TROPIC_OUT_OF_MEMORY && !run->works ? BAD_INPUT : result;
}

static tropic_mpi_apsp_options describe(run_state *run)
{
    const options *given = run->shown.given;
    /* Ending the ranks takes time too. In the library 0 means no limit and the usual interval. */
    const double seconds_left = given->time_limit - now() - fmin(0.1 * given->time_limit, 60);
    return (tropic_mpi_apsp_options){
        .size = sizeof(tropic_mpi_apsp_options),
        .npy_path = run->shown.graph.by_blocks ? run->shown.graph.path : NULL,
        .npy_options = &given->graph,
        .graph = run->shown.graph.graph,
        .sources = run->shown.sources.vertices,
        .source_count = run->shown.sources.count,
        .distances = outputs[DISTANCES],
        .predecessors = outputs[PREDECESSORS],
        .names = outputs[NAMES],
        .checkpoint = run->checkpoint,
        .checkpoint_seconds =
            isfinite(given->checkpoint_every) ? fmax(given->checkpoint_every, DBL_MIN) : 0,
        .time_limit = isfinite(seconds_left) ? fmax(seconds_left, DBL_MIN) : 0,
        .block = given->block,
        .progress = given->dry_run ? NULL : on_progress,
        .user_data = run,
        .method = given->method,
        .targets = run->shown.targets.vertices,
        .target_count = run->shown.targets.count,
        .no_through = run->shown.zones.vertices,
        .no_through_count = run->shown.zones.count,
        .cutoff = given->has_cutoff ? &given->cutoff : NULL,
        .nearest = given->nearest,
        .along = run->shown.graph.graph ? tropic_graph_along(run->shown.graph.graph) : NULL,
        .origins = outputs[ORIGINS],
        .per_source = outputs[PER_SOURCE],
        .sums = outputs + SUMS,
        .skims = given->graph.along_count};
}

static outcome run_job(run_state *run)
{
    job *shown = &run->shown;
    const options *given = shown->given;
    tropic_mpi_scenario scenario;
    TRY(start(run, &scenario));
    const double began = now();
    const outcome opened = input_open(&shown->graph, given);
    TRY(opened == STOPPED ? explain_stop(run, signals_stop_request()) : opened);
    TRY(vertices_read(&shown->sources, "--sources", given->sources, &shown->graph));
    TRY(vertices_read(&shown->targets, "--targets", given->targets, &shown->graph));
    TRY(vertices_read(&shown->zones, "--no-through", given->no_through, &shown->graph));
    TRY(vertices_add_zones(&shown->zones, &shown->graph));
    const double reading = now() - began;
    const tropic_mpi_apsp_options settings = describe(run);
    if (given->dry_run) {
        const outcome planned = explain(
            run, tropic_mpi_closure_estimate(world.grid, world.context, given->graph.semiring,
                                             &settings, &scenario, &shown->report));
        if (shown->report.host_bytes == 0)
            return planned;
        warn_of_nans(shown->graph.path, shown->report.nan_count, "no edge");
        report_plan(shown, planned == DONE ? NULL : failure_message);
        return DONE;
    }
    if (outputs[ROW_NAMES])
        TRY(vertices_write_all(outputs[ROW_NAMES], &shown->graph));
    TRY(explain(run, tropic_mpi_apsp(world.grid, world.context, given->graph.semiring, &settings,
                                     &shown->report)));
    if (outputs[ROW_NAMES])
        TRY(check_together(tropic_mpi_output_publish(1, &outputs[ROW_NAMES])));
    shown->report.read_seconds += reading;
    if (shown->report.leaves_range)
        say("warning: some paths may have left the range of %s, and then show as no path or as "
            "infinite%s",
            tropic_type_name(shown->report.type),
            given->graph.semiring == TROPIC_MAX_TIMES || given->graph.semiring == TROPIC_MIN_TIMES
                ? "; the weights' logarithms, in max-plus or min-plus, would not"
            : shown->report.type == TROPIC_F32 ? "; use --type f64"
                                               : "");
    report_result(shown);
    return DONE;
}

outcome command_apsp(const options *given)
{
    run_state run = {.phase = TROPIC_PHASE_PIVOTS,
                     .shown = {.given = given, .report = TROPIC_MPI_APSP_REPORT_INIT}};
    if (given->checkpoint && !given->dry_run)
        signals_allow_stops();
    const outcome result = run_job(&run);
    progress_end();
    outputs_close();
    tropic_mpi_checkpoint_close(run.checkpoint);
    free(run.shown.sources.vertices);
    free(run.shown.targets.vertices);
    free(run.shown.zones.vertices);
    tropic_graph_destroy(run.shown.graph.graph);
    return result;
}
