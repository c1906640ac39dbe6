#include "mpi/comm/transport.h"

#include "mpi/comm/cliques.h"

bool tropic_choose_transport(tropic_comm *comm, bool computes)
{
    if (!tropic_agree(comm))
        return false;
    tropic_network *network = comm->network;
    const tropic_mpi_grid_info *info = &network->grid->info;
    const bool queued = info->transport == TROPIC_MPI_TRANSPORT_NCCL;
    int64_t all_on_device = tropic_on_device(comm);
    if (!computes && !queued)
        return true;
    tropic_note(comm, tropic_mpi_allreduce(network->grid, MPI_MIN, 1, &all_on_device));
    network->all_on_device = all_on_device;
    comm->group.keeps_on_device = network->uses_cliques = queued && (computes || all_on_device);
    if (info->transport == TROPIC_MPI_TRANSPORT_HOST)
        return comm->status == TROPIC_OK;
    if (network->uses_cliques)
        tropic_cliques_use(comm);
    if (!queued && tropic_on_device(comm) && !info->device_buffers)
        TROPIC_DO(comm,
                  TROPIC_FAIL(TROPIC_UNSUPPORTED, "the transport is mpi, but this MPI library "
                                                  "does not report CUDA support"));
    return tropic_agree(comm);
}

/* A CPU's panels go to MPI as they are. */
const tropic_transport *tropic_transport_of(const tropic_comm *comm, bool between_devices)
{
    if (between_devices && comm->network->uses_cliques)
        return &tropic_queued_transport;
    const bool stages = tropic_on_device(comm) && !comm->network->grid->info.device_buffers;
    return stages ? &tropic_staged_transport : &tropic_direct_transport;
}
