#!/usr/bin/env bash
# A Fortran-only project links through CMake and through pkg-config, and the module's calls work.
# shellcheck source=tests/package/common.sh
source "$(dirname "$0")/common.sh"

need "${FC:=gfortran}" pkg-config
FC=$FC build_project "$HERE/fortran" project
project/check_arrays

package=tropic
defines=()
if has_component cuda; then
    package=tropic-cuda
    defines=(-DUSE_CUDA)
fi
read_flags --libs $package
# Optimised across files, the compiler must still see that the C calls write their outputs.
"$FC" -O3 -flto "${defines[@]}" "$(pkg-config --variable=includedir tropic)/tropic/tropic.f90" \
    "$HERE/fortran/checks.f90" "$HERE/fortran/check_arrays.F90" -o check_arrays "${flags[@]}"
./check_arrays
