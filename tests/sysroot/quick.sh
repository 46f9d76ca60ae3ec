#!/usr/bin/env bash
# Our quicker qsort, strtod, fmod and searches give the results of musl's, or of plain loops.
# shellcheck source=tests/common.sh
source "$(dirname "$0")/../common.sh"

rounds=200000
! emulated || rounds=10000
lfi-clang -O2 -fno-builtin "$root/tests/sysroot/quick.c" -o quick
expect_equal "$(lfi-run --memory 64M quick $rounds)" ok
