/* The collectives of the CUDA back end. NCCL is loaded when first asked for, so neither the build
 * nor a link line needs it, and the part of its stable interface that we use is declared here. */
#include "core/collectives.h"
#include "core/memory.h"
#include "transfer/transfer.h"

#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#define LIBRARY "libnccl.so.2"

/* Older releases cannot abort several communicators in one group: see close_cliques. */
enum { LEAST_VERSION = 22200 };
enum { NCCL_SUCCESS = 0, NCCL_INVALID_USAGE = 5, NCCL_IN_PROGRESS = 7 };
enum { NCCL_UINT8 = 1, NCCL_INT32 = 2, NCCL_INT64 = 4, NCCL_FLOAT32 = 7, NCCL_FLOAT64 = 8 };
enum { NCCL_MAX = 2, NCCL_MIN = 3 };

/* ncclConfig_t as of LEAST_VERSION. Later releases read it by its size and version. */
typedef struct configuration {
    size_t size;
    unsigned magic, version;
    int blocking, cluster_size, least_blocks, most_blocks;
    const char *network;
    int split_share, unused;
} configuration;

typedef struct ncclComm *communicator;

#define NCCL_CALLS(X)                                                                             \
    X(int, ncclGetVersion, (int *))                                                               \
    X(const char *, ncclGetErrorString, (int))                                                    \
    X(const char *, ncclGetLastError, (communicator))                                             \
    X(int, ncclGetUniqueId, (tropic_clique_id *))                                                 \
    X(int, ncclCommInitRankConfig, (communicator *, int, tropic_clique_id, int, configuration *)) \
    X(int, ncclCommGetAsyncError, (communicator, int *))                                          \
    X(int, ncclCommDestroy, (communicator))                                                       \
    X(int, ncclCommAbort, (communicator))                                                         \
    X(int, ncclGroupStart, (void))                                                                \
    X(int, ncclGroupEnd, (void))                                                                  \
    X(int, ncclSend, (const void *, size_t, int, int, communicator, CUstream))                    \
    X(int, ncclRecv, (void *, size_t, int, int, communicator, CUstream))                          \
    X(int, ncclBroadcast, (const void *, void *, size_t, int, int, communicator, CUstream))       \
    X(int, ncclReduce, (const void *, void *, size_t, int, int, int, communicator, CUstream))

static struct {
/* NOLINTNEXTLINE(bugprone-macro-parentheses): the parameters come with their own. */
#define MEMBER(result, name, parameters) result(*name) parameters;
    NCCL_CALLS(MEMBER)
#undef MEMBER
    char problem[512]; /* empty once it is loaded */
} nccl;

struct tropic_clique {
    communicator handle;
    CUcontext driver_context;
};

static void find_library(void)
{
    static const struct {
        const char *name;
        void **entry;
    } calls[] = {
#define ROW(result, name, parameters) {#name, (void **)&nccl.name},
        NCCL_CALLS(ROW)
#undef ROW
    };
    /* Never closed, since its threads and exit handlers stay. */
    void *library = dlopen(LIBRARY, RTLD_NOW | RTLD_LOCAL);
    if (!library) {
        snprintf(nccl.problem, sizeof nccl.problem, "%.400s; add its folder to LD_LIBRARY_PATH",
                 dlerror());
        return;
    }
    bool complete = true;
    for (size_t i = 0; i < sizeof calls / sizeof *calls; i++)
        complete &= (*calls[i].entry = dlsym(library, calls[i].name)) != NULL;
    int version = 0;
    if (nccl.ncclGetVersion)
        nccl.ncclGetVersion(&version);
    if (!complete || version < LEAST_VERSION)
        snprintf(nccl.problem, sizeof nccl.problem,
                 LIBRARY " has the version code %d, but 2.22 or later is needed", version);
}

tropic_status tropic_cuda_load_nccl(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_library);
    return *nccl.problem
               ? TROPIC_FAIL(TROPIC_UNSUPPORTED, "NCCL cannot be loaded: %s", nccl.problem)
               : TROPIC_OK;
}

/* NCCL uses the CUDA runtime, and so only ever a GPU's primary context. */
static tropic_status load(tropic_context *context)
{
    const tropic_cuda_state *state = tropic_cuda_state_of(context);
    CUcontext primary;
    TROPIC_TRY(tropic_cuda_load_nccl());
    TROPIC_TRY(TROPIC_CU(cuDevicePrimaryCtxRetain, &primary, state->device));
    if (primary != state->driver_context)
        return TROPIC_FAIL(TROPIC_UNSUPPORTED,
                           "NCCL needs the GPU's primary context, but the stream is in another");
    return TROPIC_OK;
}

static tropic_status status_of(int result)
{
    if (result == NCCL_SUCCESS || result == NCCL_IN_PROGRESS)
        return TROPIC_OK;
    const char *detail = nccl.ncclGetLastError(NULL);
    return TROPIC_FAIL(TROPIC_CUDA_ERROR, "NCCL failed: %s%s%s%s", nccl.ncclGetErrorString(result),
                       *detail ? ": " : "", detail,
                       result == NCCL_INVALID_USAGE ? "; each rank needs a GPU of its own" : "");
}

static tropic_status make_id(tropic_clique_id *id)
{
    return status_of(nccl.ncclGetUniqueId(id));
}

static tropic_status open_clique(tropic_context *queue, const tropic_clique_id *id, int rank,
                                 int ranks, tropic_clique **clique)
{
    enum { UNSET = INT_MIN };
    configuration nonblocking = {
        sizeof nonblocking, 0xcafebeef, LEAST_VERSION, 0, UNSET, UNSET, UNSET, NULL, UNSET, UNSET};
    *clique = tropic_host_zeros(1, sizeof **clique, "an NCCL communicator");
    if (!*clique)
        return TROPIC_OUT_OF_MEMORY;
    (*clique)->driver_context = tropic_cuda_state_of(queue)->driver_context;
    return status_of(
        nccl.ncclCommInitRankConfig(&(*clique)->handle, ranks, *id, rank, &nonblocking));
}

static tropic_status test(tropic_clique *clique, bool *ready)
{
    int state = NCCL_SUCCESS;
    TROPIC_TRY(status_of(nccl.ncclCommGetAsyncError(clique->handle, &state)));
    *ready = state == NCCL_SUCCESS;
    return status_of(state);
}

static void begin_group(void)
{
    nccl.ncclGroupStart();
}

static int reduce(const tropic_collective *what, communicator handle, CUstream stream)
{
    const size_t size = tropic_type_size(what->type);
    const int type = tropic_type_is_float(what->type) ? (size == 4 ? NCCL_FLOAT32 : NCCL_FLOAT64)
                     : size == 1                      ? NCCL_UINT8
                                                      : (size == 4 ? NCCL_INT32 : NCCL_INT64);
    return nccl.ncclReduce(what->data, what->data, (size_t)what->bytes / size, type,
                           what->kind == TROPIC_REDUCE_TO_MIN ? NCCL_MIN : NCCL_MAX, what->peer,
                           handle, stream);
}

static tropic_status post(tropic_clique *clique, tropic_context *queue,
                          const tropic_collective *what)
{
    CUstream stream = tropic_cuda_state_of(queue)->stream;
    const size_t bytes = (size_t)what->bytes;
    switch (what->kind) {
    case TROPIC_SEND:
        return status_of(
            nccl.ncclSend(what->data, bytes, NCCL_UINT8, what->peer, clique->handle, stream));
    case TROPIC_RECEIVE:
        return status_of(
            nccl.ncclRecv(what->data, bytes, NCCL_UINT8, what->peer, clique->handle, stream));
    case TROPIC_BROADCAST:
        return status_of(nccl.ncclBroadcast(what->data, what->data, bytes, NCCL_UINT8, what->peer,
                                            clique->handle, stream));
    case TROPIC_REDUCE_TO_MIN:
    case TROPIC_REDUCE_TO_MAX:
        break;
    }
    return status_of(reduce(what, clique->handle, stream));
}

static tropic_status end_group(void)
{
    return status_of(nccl.ncclGroupEnd());
}

/* One group, since ending a communicator waits for the GPU, where another's kernel may be stuck.
 * NCCL calls cudaSetDevice, which would replace the caller's context if ours were not on top. */
static void close_cliques(int count, tropic_clique *const *cliques, bool aborts)
{
    CUcontext ours = NULL;
    for (int i = 0; i < count; i++)
        ours = cliques[i] ? cliques[i]->driver_context : ours;
    if (!ours)
        return;
    const bool entered = tropic_cu.cuCtxPushCurrent(ours) == CUDA_SUCCESS;
    nccl.ncclGroupStart();
    for (int i = 0; i < count; i++) {
        if (cliques[i] && cliques[i]->handle)
            (aborts ? nccl.ncclCommAbort : nccl.ncclCommDestroy)(cliques[i]->handle);
        free(cliques[i]);
    }
    nccl.ncclGroupEnd();
    if (entered)
        tropic_cu.cuCtxPopCurrent(&ours);
}

const tropic_collectives tropic_cuda_collectives = {
    load, make_id, open_clique, test, begin_group, post, end_group, close_cliques};
