#!/usr/bin/env bash
# The binary tarball holds what an install does, and the source tarball holds no build.
# shellcheck source=tests/package/common.sh
source "$(dirname "$0")/common.sh"

"$CPACK" --config "$BUILD/CPackConfig.cmake" -B "$PWD/binary"
tar -xzf binary/tropic-"$VERSION"-*.tar.gz
diff <(cd tropic-"$VERSION"-* && find . -type f | sort) <(cd "$PREFIX" && find . -type f | sort)

# CPack would copy a build inside the checkout into itself, unless its name starts with "build".
[[ $BUILD != "$SOURCE"/* || $BUILD == "$SOURCE"/build* ]] || exit 0
"$CPACK" --config "$BUILD/CPackSourceConfig.cmake" -B "$PWD/source"
tar -tzf "source/tropic-$VERSION.tar.gz" >listing
grep -qx "tropic-$VERSION/include/tropic/tropic.h" listing || fail "the sources are missing"
if grep -E '/\.git(/|$)|CMakeCache' listing; then
    fail "the source tarball holds these"
fi
