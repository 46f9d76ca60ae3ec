#!/usr/bin/env bash
# The vector string functions agree with plain loops.
# shellcheck source=tests/common.sh
source "$(dirname "$0")/../common.sh"

step=1
! emulated || step=11
lfi-clang -O2 -fno-builtin -DSTEP=$step "$root/tests/sysroot/strings.c" -o strings
expect_equal "$(lfi-run strings)" ok
# Again, told that the processor has none of the optional features.
[[ $arch != x86_64 ]] || expect_equal "$(lfi-run strings 0)" ok
