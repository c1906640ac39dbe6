#!/usr/bin/env bash
# The distributed calls from Fortran, also on ranks that own nothing.
# shellcheck source=tests/package/common.sh
source "$(dirname "$0")/common.sh"

need "${FC:=gfortran}"
FC=$FC build_project "$HERE/fortran" project -DWITH_MPI=ON -DCMAKE_Fortran_FLAGS="-O3 -flto"
for ranks in 1 6; do
    "$MPIEXEC" -n $ranks project/check_distributed
done
