#!/usr/bin/env bash
# With every component, Tropic configures in a C-only parent and leaks nothing into it.
# shellcheck source=tests/package/common.sh
source "$(dirname "$0")/common.sh"

cuda=OFF
has_component cuda && cuda=ON
"$CMAKE" -S "$HERE/consumer" -B parent "-DTROPIC_FOLDER=$SOURCE" -DTROPIC_WITH_CUDA=$cuda \
    -DCMAKE_EXPORT_COMPILE_COMMANDS=ON
grep '"command".*consumer/main\.c' parent/compile_commands.json | tee compilation
if grep -E -e ' -(W|O|std=|f|DNDEBUG|D_GNU)' -e "$SOURCE/src" compilation; then
    fail "Tropic's flags reach the parent"
fi
if grep -E '^(CMAKE_BUILD_TYPE:.*=.|BUILD_TESTING|CPACK_|CMAKE_INSTALL_LIBDIR)' \
    parent/CMakeCache.txt; then
    fail "Tropic sets the parent's options"
fi
if grep -r --include=CTestTestfile.cmake add_test parent; then
    fail "Tropic adds tests to the parent"
fi
"$CMAKE" --install parent --prefix installed
[[ ! -e installed ]] || fail "Tropic adds files to the parent's install"
