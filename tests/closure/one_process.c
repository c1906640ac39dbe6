/* Runs the closure tests through the calls of one process. */
#include "runner.h"

void runner_open(int argc, char **argv)
{
    fixture_open(argc, argv);
}

void runner_close(void)
{
    fixture_close();
}

int runner_rank(void)
{
    return 0;
}

int runner_ranks(void)
{
    return 1;
}

tropic_status run_sparse_closure(const test_graph *graph, const tropic_matrix *distances,
                                 const tropic_closure_options *options)
{
    return tropic_sparse_closure(fixture.context, graph->algebra.semiring, &graph->edges, distances,
                                 options);
}

static tropic_status run_placed(closure_run *run, bool in_place)
{
    const tropic_semiring semiring = run->graph->algebra.semiring;
    const tropic_matrix distances = fixture_place(&run->distances);
    const tropic_matrix predecessors = fixture_place(&run->predecessors);
    const tropic_matrix weights = fixture_place(&run->weights);
    tropic_closure_options options = run->options;
    options.predecessors = run->predecessors.block.data ? &predecessors : NULL;
    options.weights = &weights;
    const tropic_status status =
        in_place ? tropic_closure(fixture.context, semiring, &distances, &options)
                 : run_sparse_closure(run->graph, &distances, &options);
    fixture_collect(&run->distances, &distances);
    fixture_collect(&run->predecessors, &predecessors);
    fixture_collect(&run->weights, &weights);
    return status;
}

tropic_status run_in_place(closure_run *run)
{
    return run_placed(run, true);
}

tropic_status run_from_edges(closure_run *run)
{
    return run_placed(run, false);
}
