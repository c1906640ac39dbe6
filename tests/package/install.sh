#!/usr/bin/env bash
# Installs and then moves the install, which the other tests use.
# shellcheck source=tests/package/common.sh
source "$(dirname "$0")/common.sh"

rm -rf "$PREFIX"
"$CMAKE" --install "$BUILD" --prefix "$PWD/first"
mv first "$PREFIX"
if grep -rIF -e "$SOURCE/include" -e "$PWD/first" -e "$BUILD/src" "$PREFIX"; then
    fail "the install names a folder that is not its own"
fi
if has_component mpi; then
    "$PREFIX/bin/tropic" info | grep -F "$VERSION"
fi
