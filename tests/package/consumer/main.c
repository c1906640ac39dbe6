/* Calls into each component that it is built with, and prints a line for each. */
#include <tropic/tropic.h>
#ifdef USE_GRAPH
#include <tropic/graph.h>
#endif
#ifdef USE_CUDA
#include <tropic/cuda.h>
#endif
#ifdef USE_MPI
#include <tropic/mpi.h>
#endif

#include <math.h>
#include <stdio.h>

int main(void)
{
    const float a[] = {NAN, 2, 5}, b[] = {0, 3, 4};
    float c = 0;
    tropic_sgemm(NULL, TROPIC_MIN_MAX, TROPIC_ROW_MAJOR, TROPIC_NO_TRANS, TROPIC_NO_TRANS, 1, 1, 3,
                 a, 3, b, 1, TROPIC_OVERWRITE, &c, 1);
    printf("core: %g\n", c);
    int wrong = c != 3;
#ifdef USE_GRAPH
    tropic_graph *graph;
    wrong |= tropic_graph_read("no such file", NULL, &graph) != TROPIC_BAD_FILE;
    printf("graph: %s\n", tropic_last_error());
#endif
#ifdef USE_CUDA
    int gpus = -1;
    tropic_cuda_device_count(&gpus);
    printf("cuda: %d GPUs\n", gpus);
    wrong |= gpus < 0;
#endif
#ifdef USE_MPI
    tropic_mpi_grid *grid;
    wrong |= tropic_mpi_grid_create(MPI_COMM_WORLD, 0, 0, TROPIC_ROW_MAJOR, &grid) == TROPIC_OK;
    printf("mpi: %s\n", tropic_last_error());
#endif
    return wrong;
}
