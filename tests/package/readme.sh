#!/usr/bin/env bash
# Every code block of the README works, in a fresh copy of the checkout and with a fresh home.
# shellcheck source=tests/package/common.sh
source "$(dirname "$0")/common.sh"

need "$PYTHON" pkg-config
copy_source checkout
mkdir home
if command -v ccache >/dev/null; then
    CCACHE_DIR=$(ccache --get-config cache_dir)
    export CCACHE_DIR CCACHE_BASEDIR=$PWD/checkout CMAKE_C_COMPILER_LAUNCHER=ccache
fi
# The main build has tested CUDA. Here it is absent, which saves compiling it again.
export HOME=$PWD/home INSTALL=$PREFIX PYTHONPATH=$BUILD/python CUDACXX=false
unset TROPIC_CMAKE_ARGS
cd checkout
"$PYTHON" "$HERE/readme.py"
