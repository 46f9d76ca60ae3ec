#!/usr/bin/env bash
# Code that asks for the processor's features gets its fast path, by ifunc too.
# shellcheck source=tests/common.sh
source "$(dirname "$0")/../common.sh"

emulated || grep -qwE 'avx2|crc32' /proc/cpuinfo || skip "the processor has no fast path here"
for compiler in lfi-clang lfi-gcc; do
    for level in -O0 -O2; do
        "$arch-$compiler" $level "$root/tests/assembly/dispatch.c" -o program
        expect_equal "$(lfi-run program)" "1 1.5 2.5 3.5 12"
    done
done
