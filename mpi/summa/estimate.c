/* The cost model for matrices that do not exist yet. */
#include "core/check.h"
#include "core/fp_mode.h"
#include "mpi/comm/matrix.h"
#include "mpi/comm/redistribution.h"
#include "mpi/summa/schedule.h"

#include <math.h>

typedef struct request {
    int ranks;
    tropic_memory memory;
    tropic_type type;
    int64_t m, n, k;
    tropic_mpi_gemm_options options;
} request;

static tropic_status distribute_by_default(const tropic_mpi_grid *grid, const char *name,
                                           int64_t rows, int64_t cols, tropic_type type,
                                           tropic_distribution *distribution)
{
    const tropic_mpi_layout layout = tropic_mpi_default_layout(grid, rows, cols);
    TROPIC_TRY(tropic_mpi_check_layout(grid, name, &layout, type, NULL));
    *distribution = tropic_mpi_distribution(grid, &layout);
    return TROPIC_OK;
}

static tropic_status pose(const request *asked, int rows, tropic_problem *problem)
{
    const tropic_mpi_grid grid = {.info = {.rows = rows, .cols = asked->ranks / rows},
                                  .row_step = asked->ranks / rows,
                                  .col_step = 1,
                                  .message_bytes = TROPIC_MPI_DEFAULT_MESSAGE_BYTES};
    *problem = (tropic_problem){.ranks = asked->ranks,
                                .threads = tropic_context_threads(NULL),
                                .message_bytes = grid.message_bytes,
                                .type = asked->type,
                                .witness = asked->options.witness != NULL,
                                .on_device = asked->memory == TROPIC_DEVICE,
                                .all_on_device = asked->memory == TROPIC_DEVICE,
                                .device_bytes = INT64_MAX,
                                .slab = tropic_slab_elements(&grid, asked->type),
                                .options = asked->options};
    tropic_distribution b;
    TROPIC_TRY(
        distribute_by_default(&grid, "a", asked->m, asked->k, asked->type, &problem->factors[0]));
    TROPIC_TRY(distribute_by_default(&grid, "b", asked->k, asked->n, asked->type, &b));
    TROPIC_TRY(distribute_by_default(&grid, "c", asked->m, asked->n, asked->type, &problem->c));
    problem->factors[1] = tropic_distribution_transposed(&b);
    return TROPIC_OK;
}

static tropic_status check_request(request *asked, const tropic_mpi_gemm_options *options)
{
    if (asked->ranks < 1)
        return TROPIC_FAIL(TROPIC_INVALID_ARGUMENT, "ranks is %d, but must be at least 1",
                           asked->ranks);
    if (asked->memory != TROPIC_HOST && asked->memory != TROPIC_DEVICE)
        return TROPIC_FAIL(TROPIC_INVALID_ARGUMENT, "memory is %d, which is no tropic_memory",
                           (int)asked->memory);
    if (!tropic_type_size(asked->type))
        return TROPIC_FAIL(TROPIC_INVALID_ARGUMENT, "type is %d, which is no tropic_type",
                           (int)asked->type);
    TROPIC_TRY(tropic_read_options("options", options, &asked->options, sizeof asked->options));
    return tropic_check_schedule_options(&asked->options, asked->ranks);
}

static tropic_status estimate(request *asked, const tropic_mpi_gemm_options *options,
                              tropic_mpi_report *report)
{
    TROPIC_TRY(check_request(asked, options));
    tropic_mpi_report best = {.predicted_seconds = INFINITY};
    tropic_problem problem = {0};
    tropic_status status = TROPIC_OK;
    for (int rows = 1; rows <= asked->ranks; rows++) {
        if (asked->ranks % rows != 0)
            continue;
        tropic_schedule schedule;
        TROPIC_TRY(pose(asked, rows, &problem));
        status = tropic_choose_schedule(&problem, &schedule);
        if (status == TROPIC_OK && tropic_cost_seconds(&schedule.cost) < best.predicted_seconds)
            best = tropic_describe_schedule(&schedule);
    }
    return best.size ? tropic_write_report(&best, report)
                     : tropic_explain_no_schedule(&problem, status);
}

tropic_status tropic_mpi_estimate(int ranks, tropic_memory memory, tropic_type type, int64_t m,
                                  int64_t n, int64_t k, const tropic_mpi_gemm_options *options,
                                  tropic_mpi_report *report)
{
    const char *outer = tropic_name_call(__func__);
    const tropic_fp_mode callers_mode = tropic_fp_set_default();
    request asked = {.ranks = ranks, .memory = memory, .type = type, .m = m, .n = n, .k = k};
    const tropic_status status = estimate(&asked, options, report);
    tropic_fp_restore(callers_mode);
    tropic_name_call(outer);
    return status;
}
