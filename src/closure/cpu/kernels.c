/* The CPU's closure kernels: deals groups and rows out to the threads. */
#include "closure/cpu/loops.h"
#include "closure/cpu/tree_loops.h"
#include "core/arithmetic.h"
#include "core/memory.h"
#include "core/view.h"
#include "cpu/isa.h"
#include "cpu/team.h"

#include <stdlib.h>

TROPIC_KERNEL_TABLE(tropic_closure_loops, all_loops, tropic_closure_loops);
TROPIC_KERNEL_TABLE(tropic_tree_loops, all_tree_loops, tropic_tree_loops);

static const tropic_closure_loops *loops_of(tropic_type type)
{
    return all_loops[tropic_isa_index()][type];
}

const tropic_tree_loops *tropic_tree_loops_of(tropic_type type)
{
    return all_tree_loops[tropic_isa_index()][type];
}

void tropic_cut_row(tropic_semiring semiring, tropic_type type, tropic_weight limit, void *row,
                    int64_t count)
{
    loops_of(type)->cut_row(semiring, limit, row, count);
}

tropic_tally tropic_tally_row(tropic_semiring semiring, tropic_type type, const void *row,
                              int64_t count)
{
    return loops_of(type)->tally_row(semiring, row, count);
}

static tropic_status close_tile(tropic_context *context, tropic_semiring semiring,
                                const tropic_matrix *tile, int64_t first_pivot, int64_t *cycle)
{
    (void)context;
    const int64_t pivot = loops_of(tile->type)->close_tile(semiring, tile);
    if (pivot >= 0 && *cycle < 0)
        *cycle = first_pivot + pivot;
    return TROPIC_OK;
}

typedef struct scan_job {
    tropic_semiring semiring;
    tropic_matrix view;
    int parts;
    tropic_entry_range *ranges;
} scan_job;

static void scan_part(const void *argument, int64_t part, int thread)
{
    (void)thread;
    const scan_job *job = argument;
    const int64_t first = tropic_part_start(job->view.rows, 1, job->parts, part);
    const int64_t end = tropic_part_start(job->view.rows, 1, job->parts, part + 1);
    const tropic_matrix rows = tropic_view_block(job->view, first, 0, end - first, job->view.cols);
    loops_of(rows.type)->scan(job->semiring, &rows, &job->ranges[part]);
}

static tropic_status scan(tropic_context *context, tropic_semiring semiring,
                          const tropic_matrix *view, tropic_entry_range *range)
{
    scan_job job = {semiring, view->row_stride == 1 ? tropic_view_transposed(*view) : *view,
                    tropic_team_size(context, (double)view->rows * (double)view->cols / 4), NULL};
    job.ranges = tropic_host_array(job.parts, sizeof *job.ranges, "a scan");
    if (!job.ranges)
        return TROPIC_OUT_OF_MEMORY;
    tropic_team_run(job.parts, job.parts, scan_part, &job);
    *range = job.ranges[0];
    for (int part = 1; part < job.parts; part++)
        tropic_merge_ranges(view->type, range, &job.ranges[part]);
    free(job.ranges);
    return TROPIC_OK;
}

typedef struct lanes_job {
    tropic_semiring semiring;
    const tropic_lanes *lanes;
    const tropic_sweep *sweep;
    bool *reached; /* a flag for each slot of each group, or NULL */
    const tropic_csr *in_edges;
    int32_t *predecessors, *findings;
} lanes_job;

static void work_on_group(const void *argument, int64_t index, int thread)
{
    (void)thread;
    const lanes_job *job = argument;
    const int64_t first = index * TROPIC_LANES;
    tropic_lanes group = *job->lanes;
    group.values =
        (char *)group.values + first * group.slots * (int64_t)tropic_type_size(group.type);
    group.count = tropic_min(TROPIC_LANES, group.count - first);
    group.sources += first;
    if (job->sweep)
        loops_of(group.type)
            ->sweep(job->semiring, job->sweep, &group,
                    job->reached ? job->reached + index * group.slots : NULL);
    else
        loops_of(group.type)
            ->inspect(job->semiring, job->in_edges, &group,
                      job->predecessors ? job->predecessors + first * job->in_edges->count : NULL,
                      job->findings + first);
}

static void work_on_groups(const tropic_context *context, const lanes_job *job)
{
    const tropic_lanes *lanes = job->lanes;
    tropic_team_run(tropic_team_size(context, (double)lanes->count * (double)lanes->slots),
                    tropic_ceil_div(lanes->count, TROPIC_LANES), work_on_group, job);
}

static tropic_status sweep(tropic_context *context, tropic_semiring semiring,
                           const tropic_sweep *steps, const tropic_lanes *lanes, bool afresh)
{
    lanes_job job = {.semiring = semiring, .lanes = lanes, .sweep = steps};
    if (afresh) {
        const int64_t groups = tropic_ceil_div(lanes->count, TROPIC_LANES);
        job.reached = tropic_host_array(groups * lanes->slots, sizeof *job.reached, "a sweep");
        if (!job.reached)
            return TROPIC_OUT_OF_MEMORY;
    }
    work_on_groups(context, &job);
    free(job.reached);
    return TROPIC_OK;
}

static tropic_status inspect(tropic_context *context, tropic_semiring semiring,
                             const tropic_csr *in_edges, const tropic_lanes *lanes,
                             int32_t *predecessors, int32_t *findings)
{
    const lanes_job job = {.semiring = semiring,
                           .lanes = lanes,
                           .in_edges = in_edges,
                           .predecessors = predecessors,
                           .findings = findings};
    work_on_groups(context, &job);
    return TROPIC_OK;
}

static void multiply_row(const void *argument, int64_t row, int thread)
{
    (void)thread;
    const tropic_product *job = argument;
    loops_of(job->c.type)
        ->multiply_sparse(job->semiring, tropic_view_at(&job->a, row, 0), &job->b,
                          tropic_view_at(&job->c, row, 0));
}

static tropic_status multiply_sparse(tropic_context *context, tropic_semiring semiring,
                                     const tropic_matrix *a, const tropic_matrix *b,
                                     const tropic_matrix *c)
{
    const tropic_product job = {.semiring = semiring, .a = *a, .b = *b, .c = *c};
    tropic_team_run(tropic_team_size(context, (double)c->rows * (double)(a->cols + c->cols)),
                    c->rows, multiply_row, &job);
    return TROPIC_OK;
}

const tropic_closure_kernels tropic_cpu_closure_kernels = {close_tile, scan, sweep, multiply_sparse,
                                                           inspect,    NULL, NULL};
