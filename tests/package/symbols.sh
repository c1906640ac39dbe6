#!/usr/bin/env bash
# Every name that an archive exports starts with tropic_, and its code is position-independent.
# shellcheck source=tests/package/common.sh
source "$(dirname "$0")/common.sh"

need nm
nm --defined-only --extern-only --portability "$PREFIX/$LIBDIR"/libtropic*.a | grep -v ':$' >names
grep -q '^tropic_gemm T' names || fail "nm lists no tropic_gemm"
# A name with a dot is the compiler's own, and no program can clash with it.
if grep -Ev '^(tropic_|[^ ]*\.)' names; then
    fail "these names lack the prefix"
fi
"$CC" -shared -o everything.so -Wl,-z,text -Wl,--whole-archive "$PREFIX/$LIBDIR"/libtropic*.a \
    -Wl,--no-whole-archive
