#!/usr/bin/env bash
# fortified.sh CC OBJECT: under Ubuntu's default hardening, no kernel copies a vector by a call.
set -euo pipefail
ROOT=$(dirname "$0")/../..
readonly CC=$1 OBJECT=$2 ROOT

calls_checked_memcpy() {
    "$CC" -std=c11 -O2 -fopenmp -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=3 -D_GNU_SOURCE -w \
        "-I$ROOT/include" "-I$ROOT/src" -DTROPIC_ELEMENT=f32 -DTROPIC_ELEMENT_F32 \
        -DTROPIC_TARGET=portable '-DTROPIC_VECTOR_HEADER="cpu/simd/portable.h"' \
        -x c -c "$1" -o "$OBJECT" || exit 1
    [[ $(nm -u "$OBJECT") == *__memcpy_chk* ]]
}

if ! calls_checked_memcpy - <<'END'; then
#include <string.h>
void use(char *);
void copy(const char *from, int at) { char local[64]; memcpy(local + at, from, 16); use(local); }
END
    echo "this compiler and C library do not check copies at run time"
    exit 77
fi
for source in cpu/kernels/kernels.c cpu/sparse/kernels.c closure/cpu/tree_loops.c; do
    if calls_checked_memcpy "$ROOT/src/$source"; then
        echo "$source calls __memcpy_chk; see vector_store in cpu/simd/types.h"
        exit 1
    fi
done
