#include "probes.h"

#include <errno.h>
#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

probe_set probes;

static bool fails(probe *counter)
{
    counter->calls++;
    if (counter->fails_in == 0 || --counter->fails_in > 0)
        return false;
    counter->fails_in = counter->repeats > 0;
    counter->repeats -= counter->fails_in;
    return true;
}

/* The linker's --wrap sends the library's one allocator here. */
int real_allocate(void **data, size_t alignment, size_t bytes) __asm__("__real_posix_memalign");
int probed_allocate(void **data, size_t alignment, size_t bytes) __asm__("__wrap_posix_memalign");

int probed_allocate(void **data, size_t alignment, size_t bytes)
{
    bool failed;
#pragma omp critical
    failed = fails(&probes.allocations);
    return failed ? ENOMEM : real_allocate(data, alignment, bytes);
}

int MPI_Isend(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
              MPI_Request *request)
{
    probes.bytes_sent += count;
    if (dest < PROBED_RANKS)
        probes.bytes_to[dest] += count;
    probes.longest_message = count > probes.longest_message ? count : probes.longest_message;
    return fails(&probes.sends) ? MPI_ERR_OTHER
                                : PMPI_Isend(buf, count, datatype, dest, tag, comm, request);
}

int MPI_Irecv(void *buf, int count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
              MPI_Request *request)
{
    return fails(&probes.receives) ? MPI_ERR_OTHER
                                   : PMPI_Irecv(buf, count, datatype, source, tag, comm, request);
}

int MPI_Comm_dup(MPI_Comm comm, MPI_Comm *newcomm)
{
    probes.communicators.calls++;
    return PMPI_Comm_dup(comm, newcomm);
}

int MPI_Comm_split(MPI_Comm comm, int color, int key, MPI_Comm *newcomm)
{
    probes.communicators.calls++;
    return PMPI_Comm_split(comm, color, key, newcomm);
}

int MPI_Comm_split_type(MPI_Comm comm, int split_type, int key, MPI_Info info, MPI_Comm *newcomm)
{
    int rank;
    MPI_Comm_rank(comm, &rank);
    return probes.node_of ? PMPI_Comm_split(comm, probes.node_of[rank], key, newcomm)
                          : PMPI_Comm_split_type(comm, split_type, key, info, newcomm);
}

int MPI_Get_library_version(char *version, int *resultlen)
{
    if (!probes.library_version)
        return PMPI_Get_library_version(version, resultlen);
    *resultlen = snprintf(version, MPI_MAX_LIBRARY_VERSION_STRING, "%s", probes.library_version);
    return MPI_SUCCESS;
}
