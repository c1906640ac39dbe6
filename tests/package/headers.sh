#!/usr/bin/env bash
# Each header stands alone, with its _INIT macros, as strict C11 and as C++.
# shellcheck source=tests/package/common.sh
source "$(dirname "$0")/common.sh"

need pkg-config c++
flags=()
if has_component mpi; then
    read_flags --cflags tropic-mpi
fi
strict=(-fsyntax-only -Wall -Wextra -pedantic-errors -Werror "-I$PREFIX/include")
strict+=("${flags[@]/#-I/-isystem}")
for header in "$PREFIX"/include/tropic/*.h; do
    {
        echo "#include <tropic/${header##*/}>"
        echo "#include <tropic/${header##*/}>"
        sed -nE 's/^#define (TROPIC_[A-Z_]+)_INIT.*/\L\1 \1_value\E = \1_INIT;/p' "$header"
    } >use.c
    "$CC" -std=c11 -Wstrict-prototypes "${strict[@]}" use.c
    c++ -x c++ -std=c++11 "${strict[@]}" use.c
    c++ -x c++ -std=c++20 "${strict[@]}" use.c
done
grep -h 'define TROPIC_VERSION_' "$PREFIX/include/tropic/tropic.h" | cut -d ' ' -f 3 | paste -sd . |
    grep -xF "$VERSION"
