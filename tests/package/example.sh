#!/usr/bin/env bash
# example.sh NAME [RANKS...] builds an example against the moved install, and checks its output.
# shellcheck source=tests/package/common.sh
source "$(dirname "$0")/common.sh"

example=$SOURCE/examples/$1
if grep -q Fortran "$example/CMakeLists.txt"; then
    need "${FC:-gfortran}"
fi
warnings="-Wall -Wextra -Werror"
CFLAGS=$warnings CXXFLAGS=$warnings build_project "$example" .
if (($# == 1)); then
    "./$1" >printed
    diff "$example/expected.txt" printed
fi
for ranks in "${@:2}"; do
    "$MPIEXEC" -n "$ranks" "./$1" >printed
    diff "$example/expected.txt" printed
done
