#!/bin/sh
# mpirun -n N with_nccl.sh PROGRAM ARGUMENT...: runs it with NCCL, also on ranks that share a GPU.
# NCCL allows that only between hosts, so each rank poses as one, and data goes through loopback.
export TROPIC_MPI_TRANSPORT=nccl NCCL_HOSTID="rank-$$" NCCL_SOCKET_IFNAME=lo NCCL_IB_DISABLE=1
exec "$@"
