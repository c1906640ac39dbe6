// Products on the program's own CUDA stream, captured once in a graph and replayed.
// Each replay squares a matrix of distances twice, which makes its paths four times as long.
#include <tropic/cuda.h>

#include <cuda_runtime.h>

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <vector>

static void check(cudaError_t error)
{
    if (error != cudaSuccess) {
        std::fprintf(stderr, "%s\n", cudaGetErrorString(error));
        std::exit(EXIT_FAILURE);
    }
}

static void check(tropic_status status)
{
    if (status != TROPIC_OK) {
        std::fprintf(stderr, "%s\n", tropic_last_error());
        std::exit(EXIT_FAILURE);
    }
}

int main()
{
    int gpus;
    if (tropic_cuda_device_count(&gpus) != TROPIC_OK) {
        std::fprintf(stderr, "%s\n", tropic_last_error());
        return 77; // test runners read this as "skipped"
    }

    // A one-way ring, whose edges weigh 1, 2, 3, 1, 2, 3 and so on.
    const int n = 1000;
    std::vector<float> distances(n * n, INFINITY);
    for (int i = 0; i < n; i++) {
        distances[i * n + i] = 0;
        distances[i * n + (i + 1) % n] = 1 + i % 3;
    }
    const size_t bytes = distances.size() * sizeof(float);

    cudaStream_t stream;
    float *d, *squared;
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    check(cudaMalloc(&d, bytes));
    check(cudaMalloc(&squared, bytes));
    check(cudaMemcpyAsync(d, distances.data(), bytes, cudaMemcpyHostToDevice, stream));

    tropic_cuda_options options = TROPIC_CUDA_OPTIONS_INIT;
    options.stream = stream;
    tropic_context *context;
    check(tropic_cuda_context_create(&options, &context));

    // With a workspace of ours, a product allocates nothing and can be captured.
    size_t workspace_bytes;
    void *workspace;
    check(tropic_cuda_workspace_size(context, TROPIC_F32, n, n, n, 1, &workspace_bytes));
    check(cudaMalloc(&workspace, workspace_bytes));
    check(tropic_cuda_set_workspace(context, workspace, workspace_bytes));

    const auto square = [&](const float *from, float *to) {
        check(tropic_sgemm(context, TROPIC_MIN_PLUS, TROPIC_ROW_MAJOR, TROPIC_NO_TRANS,
                           TROPIC_NO_TRANS, n, n, n, from, n, from, n, TROPIC_OVERWRITE, to, n));
    };
    cudaGraph_t graph;
    cudaGraphExec_t replay;
    check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    square(d, squared);
    square(squared, d);
    check(cudaStreamEndCapture(stream, &graph));
    check(cudaGraphInstantiateWithFlags(&replay, graph, 0));

    for (int edges = 1; edges < n; edges *= 4)
        check(cudaGraphLaunch(replay, stream));
    check(cudaMemcpyAsync(distances.data(), d, bytes, cudaMemcpyDeviceToHost, stream));
    check(cudaStreamSynchronize(stream));

    double sum = 0;
    for (const float distance : distances)
        sum += distance;
    std::printf("from 0 to %d: %g\nsum of all distances: %.0f\n", n - 1, distances[n - 1], sum);

    check(cudaGraphExecDestroy(replay));
    check(cudaGraphDestroy(graph));
    tropic_context_destroy(context);
    check(cudaFree(workspace));
    check(cudaFree(squared));
    check(cudaFree(d));
    check(cudaStreamDestroy(stream));
}
