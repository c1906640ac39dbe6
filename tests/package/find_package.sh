#!/usr/bin/env bash
# A C-only project finds every component, and is told why when it asks for too much.
# shellcheck source=tests/package/common.sh
source "$(dirname "$0")/common.sh"

build_project "$HERE/consumer" all
all/consumer | tee used
for component in graph cuda mpi; do
    if has_component $component; then
        grep -q "^$component" used || fail "Tropic::$component was not defined"
    fi
done

# expect_refusal TEXT CMAKE_ARGUMENT...
expect_refusal() {
    if "$CMAKE" all "${@:2}" >log 2>&1; then
        fail "find_package accepted ${*:2}"
    fi
    tr -s ' \n' ' ' <log | grep -qF "$1" || fail "no \"$1\" in: $(<log)"
}
expect_refusal 'compatible with requested version "2.0"' -DREQUEST=2.0
expect_refusal "The component opencl needs a build" "-DREQUEST=COMPONENTS;opencl"
if has_component mpi; then
    expect_refusal "The component mpi needs MPI" "-DREQUEST=COMPONENTS;mpi" \
        -DCMAKE_DISABLE_FIND_PACKAGE_MPI=ON
    "$CMAKE" all "-DREQUEST=COMPONENTS;core;OPTIONAL_COMPONENTS;mpi"
fi
