# shellcheck shell=bash
# Each script of this folder reads this file first, and then runs in an empty folder of its own.
set -euo pipefail

export HERE=$SOURCE/tests/package
readonly PREFIX=$WORK/moved
export PKG_CONFIG_PATH=$PREFIX/$LIBDIR/pkgconfig
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
export OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe

scratch=$WORK/$(basename "$0" .sh)${1:+-$1}
rm -rf "$scratch"
mkdir -p "$scratch"
cd "$scratch"

fail() {
    echo "failed: $*" >&2
    exit 1
}

need() {
    local tool
    for tool; do
        if ! command -v "$tool" >/dev/null; then
            echo "skipped: this test needs ${tool:-Python}"
            exit 77
        fi
    done
}

has_component() {
    [[ -e $PREFIX/$LIBDIR/libtropic_$1.a ]]
}

# build_project SOURCE_DIR BUILD_DIR [CMAKE_ARGUMENT...]
build_project() {
    "$CMAKE" -S "$1" -B "$2" "-DCMAKE_PREFIX_PATH=$PREFIX" "${@:3}"
    "$CMAKE" --build "$2" --parallel "$(nproc)"
}

# The checkout without its history and its builds.
copy_source() {
    mkdir -p "$1"
    tar -C "$SOURCE" --exclude=./.git --exclude='./build*' --exclude-tag-all=CMakeCache.txt -c . |
        tar -C "$1" -x
}

# Reads the flags of `pkg-config ARGUMENT...` into the array `flags`.
read_flags() {
    local text
    text=$(pkg-config "$@")
    # pkg-config escapes the spaces in paths, and `read` without -r undoes that.
    # shellcheck disable=SC2162,SC2034
    read -a flags <<<"$text"
}
