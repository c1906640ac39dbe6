#include "closure/sparse/lanes.h"

#include "closure/predecessors/repair.h"
#include "core/arithmetic.h"
#include "core/memory.h"
#include "core/view.h"
#include "cpu/elementwise/loops.h"

tropic_lane_room tropic_take_lane_room(tropic_comm *comm, const tropic_solver *solver,
                                       tropic_memory memory, int64_t slots, bool predecessors,
                                       int64_t capacity, int threads)
{
    const int64_t n = solver->edges.vertices, walked = predecessors ? capacity : 0;
    /* On the host, only strided rows need a copy. */
    const int64_t repaired =
        tropic_min(walked, (int64_t)(memory == TROPIC_HOST ? 4 : TROPIC_LANES) * threads);
    const tropic_type type = solver->edges.type;
    tropic_lane_room room;
    room.lanes = tropic_take_matrix(comm, type, memory, capacity, slots);
    room.predecessor_lanes = tropic_take_matrix(comm, TROPIC_I32, memory, walked, n);
    room.sources = tropic_take_matrix(comm, TROPIC_I32, memory, capacity, 1);
    room.findings = tropic_take_matrix(comm, TROPIC_I32, memory, capacity, 1);
    room.host_sources = tropic_take_matrix(comm, TROPIC_I32, TROPIC_HOST, capacity, 1);
    room.host_findings = tropic_take_matrix(comm, TROPIC_I32, TROPIC_HOST, capacity, 1);
    room.host_distances = tropic_take_matrix(comm, type, TROPIC_HOST, repaired, n);
    room.host_predecessors = tropic_take_matrix(comm, TROPIC_I32, TROPIC_HOST, repaired, n);
    return room;
}

void *tropic_upload(tropic_comm *comm, tropic_memory memory, const void *array, int64_t count,
                    size_t item_bytes)
{
    if (!array || memory == TROPIC_HOST)
        return (void *)array;
    const tropic_matrix copy =
        tropic_take_matrix(comm, TROPIC_BOOL, memory, 1, count * (int64_t)item_bytes);
    tropic_move(comm, comm->context,
                tropic_view((void *)array, TROPIC_BOOL, TROPIC_HOST, 1, copy.cols), copy);
    return copy.data;
}

void tropic_upload_csr(tropic_comm *comm, tropic_memory memory, tropic_type type, tropic_csr *csr)
{
    const int64_t entries = csr->first ? csr->first[csr->count] : 0;
    csr->first = tropic_upload(comm, memory, csr->first, csr->count + 1, sizeof *csr->first);
    csr->other = tropic_upload(comm, memory, csr->other, entries, sizeof *csr->other);
    csr->weights = tropic_upload(comm, memory, csr->weights, entries, tropic_type_size(type));
}

tropic_csr tropic_take_in_edges(tropic_comm *comm, tropic_solver *solver, tropic_memory memory,
                                bool predecessors)
{
    if (!predecessors && !solver->may_overflow)
        return (tropic_csr){0};
    if (predecessors)
        tropic_edge_lists(comm, solver, TROPIC_OUT_EDGES);
    tropic_csr in_edges = *tropic_edge_lists(comm, solver, TROPIC_IN_EDGES);
    if (!in_edges.first && memory == TROPIC_DEVICE)
        tropic_take(comm, memory, tropic_csr_bytes(&solver->edges)); /* for a dry run */
    tropic_upload_csr(comm, memory, solver->edges.type, &in_edges);
    return in_edges;
}

static tropic_lanes lanes_in(const tropic_lane_room *room, int64_t count)
{
    return (tropic_lanes){room->lanes.data, room->lanes.type, room->lanes.cols, count,
                          room->sources.data};
}

tropic_lanes tropic_start_lanes(tropic_comm *comm, const tropic_lane_room *room, int64_t count)
{
    tropic_move(comm, comm->context, tropic_view_rows(room->host_sources, 0, count),
                tropic_view_rows(room->sources, 0, count));
    return lanes_in(room, count);
}

/* A batch with a matrix for each of `count` groups, in which each lane is a row. */
static tropic_matrix groups_of(const tropic_matrix *lanes, int64_t count)
{
    return tropic_view_batched(
        tropic_view_transposed(tropic_view_reshaped(*lanes, lanes->cols, TROPIC_LANES)), count,
        lanes->cols * TROPIC_LANES);
}

void tropic_transpose_lanes(tropic_comm *comm, const tropic_matrix *lanes, int64_t first_slot,
                            tropic_matrix rows, bool into_lanes)
{
    const int64_t full = rows.rows / TROPIC_LANES, rest = rows.rows % TROPIC_LANES;
    const tropic_matrix groups = groups_of(lanes, full + 1);
    for (int is_rest = 0; is_rest < 2; is_rest++) {
        const int64_t first = is_rest ? full : 0, count = is_rest ? rest > 0 : full;
        const int64_t height = is_rest ? rest : TROPIC_LANES;
        if (count == 0)
            continue;
        const tropic_matrix in_lanes = tropic_view_block(tropic_view_matrices(groups, first, count),
                                                         0, first_slot, height, rows.cols);
        const tropic_matrix in_rows =
            tropic_view_batched(tropic_view_rows(rows, first * TROPIC_LANES, height), count,
                                TROPIC_LANES * rows.row_stride);
        tropic_move(comm, comm->context, into_lanes ? in_rows : in_lanes,
                    into_lanes ? in_lanes : in_rows);
    }
}

/* Rows that will have left the cache before anyone reads them should go straight to memory. A fresh
 * page is in the cache anyway, since the system has just cleared it. */
static bool should_stream(const tropic_comm *comm, const tropic_matrix *rows, int64_t result_rows)
{
    enum { CACHED_BYTES = 32 << 20, LONG_ROW_BYTES = 1024 };
    const int64_t row_bytes = rows->cols * (int64_t)tropic_type_size(rows->type);
    return !tropic_on_device(comm) && tropic_context_threads(&comm->host) == 1 &&
           rows->memory == TROPIC_HOST && rows->col_stride == 1 && row_bytes >= LONG_ROW_BYTES &&
           result_rows >= CACHED_BYTES / row_bytes &&
           tropic_is_resident(tropic_view_at(rows, rows->rows / 2, 0));
}

static void store_rows(tropic_comm *comm, const tropic_matrix *lanes, tropic_matrix rows,
                       int64_t result_rows)
{
    if (!should_stream(comm, &rows, result_rows)) {
        tropic_transpose_lanes(comm, lanes, 0, rows, false);
        return;
    }
    const tropic_matrix groups = groups_of(lanes, tropic_ceil_div(rows.rows, TROPIC_LANES));
    for (int64_t first = 0; first < rows.rows && tropic_works(comm); first += TROPIC_LANES) {
        const tropic_matrix to =
            tropic_view_rows(rows, first, tropic_min(TROPIC_LANES, rows.rows - first));
        const tropic_matrix from = tropic_view_block(
            tropic_view_matrices(groups, first / TROPIC_LANES, 1), 0, 0, to.rows, to.cols);
        tropic_loops_of(rows.type)->stream_transposed(&from, &to);
    }
}

static bool any(const int32_t *flags, int64_t count, int32_t mask)
{
    for (int64_t i = 0; i < count; i++)
        if (flags[i] & mask)
            return true;
    return false;
}

static bool is_walkable(tropic_matrix rows)
{
    return rows.memory == TROPIC_HOST && rows.col_stride == 1;
}

static tropic_matrix walkable(tropic_matrix rows, tropic_matrix spare)
{
    return is_walkable(rows) ? rows : tropic_view_rows(spare, 0, rows.rows);
}

static void repair(tropic_comm *comm, const tropic_solver *solver, const tropic_lane_room *room,
                   int64_t first, tropic_matrix distances, tropic_matrix predecessors)
{
    const tropic_walks walks = {.distances = walkable(distances, room->host_distances),
                                .predecessors = walkable(predecessors, room->host_predecessors),
                                .sources = tropic_view_at(&room->host_sources, first, 0),
                                .suspect = tropic_view_at(&room->host_findings, first, 0)};
    if (!any(walks.suspect, distances.rows, TROPIC_FOUND_LEVEL_STEP))
        return;
    tropic_move(comm, comm->context, predecessors, walks.predecessors);
    tropic_move(comm, comm->context, distances, walks.distances);
    TROPIC_DO(comm, tropic_repair_walks(&comm->host, &solver->algebra,
                                        &solver->edge_lists[TROPIC_OUT_EDGES], &walks));
    if (any(walks.suspect, distances.rows, ~0))
        tropic_move(comm, comm->context, walks.predecessors, predecessors);
}

void tropic_deliver_lanes(tropic_comm *comm, const tropic_solver *solver,
                          const tropic_csr *in_edges, const tropic_lane_room *room,
                          tropic_matrix distances, tropic_matrix predecessors, int64_t result_rows)
{
    const int64_t count = distances.rows;
    const int64_t most =
        is_walkable(distances) && is_walkable(predecessors) ? count : room->host_predecessors.rows;
    const tropic_lanes lanes = lanes_in(room, count);
    if (distances.data)
        store_rows(comm, &room->lanes, distances, result_rows);
    if (!predecessors.data && !solver->may_overflow)
        return;
    TROPIC_DO(comm,
              comm->context->backend->closure->inspect(
                  comm->context, solver->algebra.semiring, in_edges, &lanes,
                  predecessors.data ? room->predecessor_lanes.data : NULL, room->findings.data));
    tropic_move(comm, comm->context, tropic_view_rows(room->findings, 0, count),
                tropic_view_rows(room->host_findings, 0, count));
    if (tropic_works(comm) && any(room->host_findings.data, count, TROPIC_FOUND_OVERFLOW))
        tropic_note(comm, tropic_report_overflow(&solver->algebra));
    if (!predecessors.data)
        return;
    store_rows(comm, &room->predecessor_lanes, predecessors, result_rows);
    for (int64_t first = 0; first < count && tropic_works(comm); first += most) {
        const int64_t rows = tropic_min(most, count - first);
        repair(comm, solver, room, first, tropic_view_rows(distances, first, rows),
               tropic_view_rows(predecessors, first, rows));
    }
}
