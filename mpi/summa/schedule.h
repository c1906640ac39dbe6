/* How a product is laid out over ranks and time, and the cost model that chooses that.
 *
 * Every method is the same three loops. C is done in passes; in each pass, layers of ranks step
 * through their shares of k, broadcasting a panel of each factor within the layer; then the
 * layers' results are reduced into C. The methods differ only in where the layers lie. Nothing
 * here communicates, and all ranks come to the same schedule.
 */
#ifndef TROPIC_MPI_SCHEDULE_H
#define TROPIC_MPI_SCHEDULE_H

#include "core/distribution.h"
#include "mpi/comm/broadcast.h"

/* The factors are op(A), m x k, and the transpose of op(B), n x k, so one code serves both. */
enum { TROPIC_FACTORS = 2 };

/* A device's product is slow on few terms, so its panel may join this many of a factor's blocks. */
enum { TROPIC_MOST_PIECES = 8 };

typedef struct tropic_problem {
    int ranks, threads, message_bytes;
    tropic_type type;
    tropic_distribution factors[TROPIC_FACTORS], c;
    bool witness;
    bool on_device;                  /* some rank computes on a device... */
    bool factors_on_host, c_on_host; /* ...with these operands in host memory */
    bool all_on_device, queued;      /* all do, and their transport is queued */
    bool on_one_node;
    int device_sharers;   /* the most ranks on one device; 0 counts as 1 */
    int64_t device_bytes; /* the least that a rank may take there */
    int64_t slab;         /* the most elements that it reduces at a time */
    tropic_mpi_gemm_options options;
} tropic_problem;

/* For the busiest rank. */
typedef struct tropic_cost {
    double compute, waiting, packing, bytes_sent;
    double host_bytes, device_bytes;
    double mirror_bytes; /* the part of device_bytes that stands in for a C on the host */
    double update_rate, bandwidth, latency; /* of the machine that was priced */
} tropic_cost;

typedef struct tropic_schedule {
    tropic_mpi_method method;
    tropic_distribution work; /* where the first layer computes C */
    tropic_axis terms;        /* k, dealt out to the layers */
    int layer_step;           /* in ranks */
    int64_t width;            /* the most terms that a layer takes in one step */
    int64_t pass_rows, pass_cols, slab_rows, slab_cols;
    bool aligned[TROPIC_FACTORS];  /* each panel already lies on the roots of its broadcasts */
    bool resident[TROPIC_FACTORS]; /* the factor is used where it is, in any memory */
    tropic_cost cost;
} tropic_schedule;

/* Refuses options that make no sense on `ranks` ranks. */
tropic_status tropic_check_schedule_options(const tropic_mpi_gemm_options *options, int ranks);

/* The fastest schedule that the options allow and that fits in memory. Callers may try again,
 * so a failure has no message until the second function gives it one. */
tropic_status tropic_choose_schedule(const tropic_problem *problem, tropic_schedule *schedule);
tropic_status tropic_explain_no_schedule(const tropic_problem *problem, tropic_status status);

/* The updates a second that the model assumes of one rank: a Hopper GPU, or AVX2 cores. */
double tropic_model_update_rate(bool on_device, tropic_type type, int threads);

/* A broadcast of `bytes` takes cost.bytes / bandwidth + cost.hops * latency + *staging seconds. */
tropic_broadcast_cost tropic_model_broadcast(const tropic_problem *problem, int ranks, double bytes,
                                             double *staging);

void tropic_price_schedule(const tropic_problem *problem, tropic_schedule *schedule);

static inline double tropic_cost_seconds(const tropic_cost *cost)
{
    return cost->compute + cost->waiting + cost->packing;
}

/* The first layer as a factor sees it: rows like the factor's, and broadcasts along them. */
tropic_distribution tropic_schedule_layer(const tropic_schedule *schedule, int factor);

/* The most of k that all layers together cover in one step. */
int64_t tropic_schedule_stride(const tropic_schedule *schedule);

/* How many of a factor's blocks a panel may join, each broadcast from its own root. */
int tropic_schedule_pieces(const tropic_problem *problem, const tropic_schedule *schedule,
                           int factor);

/* Where the step that starts at term `first` ends. */
int64_t tropic_schedule_step_end(const tropic_problem *problem, const tropic_schedule *schedule,
                                 int64_t first);

/* Whether a factor's owners send a panel straight to all who need it, with no broadcast. In a lone
 * step nothing hides the way through a root. */
bool tropic_schedule_fans_out(const tropic_problem *problem, const tropic_schedule *schedule,
                              int factor);

int64_t tropic_schedule_passes(const tropic_schedule *schedule);

/* Whether the layers' results are summed in device memory. */
static inline bool tropic_reduces_on_device(const tropic_problem *problem)
{
    return problem->queued && !problem->c_on_host;
}

/* The choices and the model's figures. */
tropic_mpi_report tropic_describe_schedule(const tropic_schedule *schedule);

/* Fills as much of the caller's report as its size says. */
tropic_status tropic_write_report(const tropic_mpi_report *ours, tropic_mpi_report *callers);

#endif
