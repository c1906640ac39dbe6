#!/usr/bin/env bash
# The newest CMake fetches Tropic from a git URL, and builds it with neither CUDA nor MPI.
# shellcheck source=tests/package/common.sh
source "$(dirname "$0")/common.sh"

need git
copy_source origin
git -C origin init --quiet
git -C origin add --all
git -C origin -c user.name=test -c user.email=test@localhost -c commit.gpgsign=false \
    commit --quiet --message=Snapshot
"$NEWEST_CMAKE" --version
# A parent's -ffast-math must not change the library's results.
CUDACXX=false CMAKE=$NEWEST_CMAKE build_project "$HERE/consumer" parent -Werror=dev \
    "-DTROPIC_URL=file://$PWD/origin" "-DTROPIC_COMMIT=$(git -C origin rev-parse HEAD)" \
    -DCMAKE_DISABLE_FIND_PACKAGE_MPI=ON "-DCMAKE_C_FLAGS=-O1 -ffast-math"
parent/consumer | tee used
[[ $(cut -d : -f 1 used | xargs) == "core graph" ]] || fail "other components were built"
