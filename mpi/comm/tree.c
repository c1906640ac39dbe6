/* The transports over MPI: through pinned host memory, or straight from the panel.
 *
 * Segments of a broadcast flow down a tree, and each is passed on as soon as it has come. The tree
 * enters each node once. MPI_Ibcast would leave that, the number of polls it needs and its
 * allocations to the library. */
#include "core/view.h"
#include "mpi/comm/broadcast.h"
#include "mpi/comm/redistribution.h"

/* ---- The shape ---- */

static int node_of(const tropic_comm *comm, const tropic_line *line, int member)
{
    return comm->network->grid->node_of[line->first + member * line->step];
}

static void sort_by_node(tropic_comm *comm, const tropic_line *line, tropic_broadcast_tree *tree)
{
    tree->members = tropic_take_array(comm, 3 * (int64_t)line->count + 1, sizeof(int));
    if (!tree->members)
        return;
    int *listed = tree->members + line->count, count = 0;
    tree->starts = listed + line->count;
    for (int first = 0; first < line->count; first++) {
        if (listed[first])
            continue;
        for (int member = first; member < line->count; member++)
            if (node_of(comm, line, member) == node_of(comm, line, first)) {
                listed[member] = true;
                tree->members[count++] = member;
            }
        tree->starts[++tree->nodes] = count;
    }
}

/* A member's node, and its number there. */
typedef struct seat {
    int node, local;
} seat;

static seat seat_of(const tropic_broadcast_tree *tree, int member)
{
    seat found = {0, 0};
    while (tree->members[found.local] != member)
        found.node += ++found.local == tree->starts[found.node + 1];
    found.local -= tree->starts[found.node];
    return found;
}

/* The member that is `place.node` nodes on from the root's, and `place.local` on from the one that
 * takes the panel in there; -1 if there is none. That task rotates with the root, so that all of a
 * node's network cards work. */
static int member_at(const tropic_broadcast_tree *tree, seat root, seat place)
{
    if (place.node >= tree->nodes)
        return -1;
    const int *start = &tree->starts[(root.node + place.node) % tree->nodes];
    const int size = start[1] - start[0];
    return place.local < size ? tree->members[*start + (root.local + place.local) % size] : -1;
}

static tropic_message branch(const tropic_broadcast *broadcast, int member, void *data, bool sends)
{
    if (member < 0)
        return (tropic_message){0};
    return (tropic_message){.data = data,
                            .bytes = tropic_view_bytes(&broadcast->panel),
                            .peer = broadcast->line.first + member * broadcast->line.step,
                            .tag = broadcast->tag,
                            .sends = sends};
}

static void address_branches(const tropic_comm *comm, tropic_broadcast *broadcast, void *data)
{
    tropic_broadcast_tree *tree = &broadcast->tree;
    const int fan =
        tropic_price_broadcast(tree->nodes, (double)tropic_view_bytes(&broadcast->panel),
                               comm->network->grid->message_bytes, comm->network->all_on_device)
            .fan;
    const seat root = seat_of(tree, broadcast->root), own = seat_of(tree, broadcast->line.me);
    const int size = tree->starts[own.node + 1] - tree->starts[own.node];
    const seat me = {(own.node - root.node + tree->nodes) % tree->nodes,
                     (own.local - root.local % size + size) % size};
    const seat parent = me.local ? (seat){me.node, (me.local - 1) / TROPIC_TREE_FAN}
                                 : (seat){(me.node - 1) / fan, 0};
    tree->in =
        branch(broadcast, me.node || me.local ? member_at(tree, root, parent) : -1, data, false);
    for (int i = 0; i < TROPIC_TREE_FAN; i++) {
        const seat far = {me.node * fan + 1 + i, 0};
        const seat near = {me.node, me.local * TROPIC_TREE_FAN + 1 + i};
        tree->out[i] =
            branch(broadcast, me.local || i >= fan ? -1 : member_at(tree, root, far), data, true);
        tree->out[TROPIC_TREE_FAN + i] = branch(broadcast, member_at(tree, root, near), data, true);
    }
}

/* ---- Moving a panel ---- */

/* Fills the device's panel on the second queue, once its last readers are done. */
static void fill_panel(tropic_comm *comm, tropic_broadcast *broadcast, const tropic_matrix *from)
{
    tropic_mpi_queue_after(comm, comm->network->copies, broadcast->released);
    tropic_mpi_copy(comm, comm->network->copies, from, &broadcast->panel);
    tropic_mpi_record(comm, comm->network->copies, broadcast->copied);
}

static bool advance(tropic_comm *comm, tropic_mpi_transfer *transfer)
{
    tropic_broadcast *broadcast = (tropic_broadcast *)transfer;
    tropic_broadcast_tree *tree = &broadcast->tree;
    if (tree->awaits_source || !tropic_mpi_reached(comm, tree->gate))
        return false;
    tree->gate = NULL;
    const int64_t bytes = tropic_view_bytes(&broadcast->panel);
    const int64_t here = tree->in.bytes ? tropic_message_advance(comm, &tree->in, bytes) : bytes;
    bool done = here == bytes;
    if (done && tree->awaits_upload) {
        const tropic_matrix staging = tropic_broadcast_staging(broadcast);
        fill_panel(comm, broadcast, &staging);
        tree->awaits_upload = false;
    }
    for (int i = 0; i < TROPIC_TREE_CHILDREN; i++)
        done &= tropic_message_advance(comm, &tree->out[i], here) == tree->out[i].bytes;
    return done;
}

static void init(tropic_comm *comm, tropic_broadcast *broadcast, int64_t bytes, bool from_host)
{
    (void)from_host;
    broadcast->transfer.advance = advance;
    broadcast->staging = tropic_on_device(comm) ? tropic_take_pinned(comm, bytes) : NULL;
    sort_by_node(comm, &broadcast->line, &broadcast->tree);
}

static void start(tropic_comm *comm, tropic_broadcast *broadcast)
{
    const bool stages = broadcast->transport == &tropic_staged_transport;
    tropic_broadcast_tree *tree = &broadcast->tree;
    tree->awaits_source = broadcast->line.me == broadcast->root;
    tree->awaits_upload = stages && !tree->awaits_source;
    tree->gate = stages ? NULL : broadcast->released;
    address_branches(comm, broadcast, stages ? broadcast->staging : broadcast->panel.data);
}

static void supply(tropic_comm *comm, tropic_broadcast *broadcast, const tropic_matrix *source)
{
    const tropic_matrix staging = tropic_broadcast_staging(broadcast);
    const bool stages = broadcast->transport == &tropic_staged_transport;
    const bool from_host = source->memory == TROPIC_HOST;
    broadcast->tree.awaits_source = false;
    if (from_host && source->data != staging.data)
        tropic_mpi_copy(comm, NULL, source, &staging);
    if (!tropic_on_device(comm))
        return;
    fill_panel(comm, broadcast, from_host ? &staging : source);
    const bool waits = broadcast->line.count > 1 && !(stages && from_host);
    if (waits && stages) {
        tropic_mpi_copy(comm, comm->network->copies, &broadcast->panel, &staging);
        tropic_mpi_record(comm, comm->network->copies, broadcast->copied);
    }
    broadcast->tree.gate = waits ? broadcast->copied : NULL;
}

/* They differ only for panels. Redistributions pack on the host in both. */
const tropic_transport tropic_staged_transport = {
    false, init, start, supply, NULL, tropic_pack_on_host, tropic_exchange_on_host};
const tropic_transport tropic_direct_transport = {
    false, init, start, supply, NULL, tropic_pack_on_host, tropic_exchange_on_host};
