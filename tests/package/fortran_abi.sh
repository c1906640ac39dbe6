#!/usr/bin/env bash
# The Fortran modules have every constant, type and function of the C headers, and match them.
# shellcheck source=tests/package/common.sh
source "$(dirname "$0")/common.sh"

need gfortran c++ pkg-config "$PYTHON"
modules=("$PREFIX/include/tropic/tropic.f90")
fortran=gfortran
flags=()
if has_component mpi; then
    need mpifort
    modules+=("$PREFIX/include/tropic/tropic_mpi.f90")
    fortran=mpifort
    read_flags --cflags tropic-mpi
fi
# gfortran prints only a module's own interfaces, so those inside procedures get a module too.
{
    printf '%s\n' "module inner" "use $(basename "${modules[-1]}" .f90)"
    sed -n '/^        interface$/,/^        end interface$/p' "${modules[@]}"
    echo "end module"
} >inner.f90
for module in "${modules[@]}" inner.f90; do
    $fortran -std=f2018 -Wall -Wextra -Werror -fsyntax-only -fc-prototypes "$module" >>prototypes.h
done
"$PYTHON" "$HERE/fortran_abi.py" prototypes.h "$SOURCE/include/tropic" "${modules[@]}" \
    >assertions.cpp
$fortran -fsyntax-only everything.f90
c++ -std=c++17 -fsyntax-only "-I$SOURCE/include" "-I$SOURCE/src" "${flags[@]}" assertions.cpp
