#!/usr/bin/env bash
# A C compiler links each component from its pkg-config file alone.
# shellcheck source=tests/package/common.sh
source "$(dirname "$0")/common.sh"

need pkg-config
[[ $(pkg-config --modversion tropic) == "$VERSION" ]] || fail "the version is not $VERSION"
read_flags --cflags --libs tropic
"$CC" "$HERE/consumer/main.c" -o core "${flags[@]}"
./core
# A program that only multiplies links against OpenMP and libm alone.
if readelf -d core | grep NEEDED | grep -Ev 'lib(c|m|pthread|g?omp|iomp5)\.so|ld-linux'; then
    fail "the core needs these libraries"
fi
for component in graph cuda mpi; do
    has_component $component || continue
    read_flags --cflags --libs tropic-$component
    # The whole archive, so that no object's runtime can be missing.
    "$CC" "$HERE/consumer/main.c" "-DUSE_${component^^}" -o $component -Wl,--whole-archive \
        "$PREFIX/$LIBDIR/libtropic_$component.a" -Wl,--no-whole-archive "${flags[@]}"
    ./$component
done
