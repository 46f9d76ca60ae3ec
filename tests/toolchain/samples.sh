#!/usr/bin/env bash
# Every sample of the rewriter's file tests assembles into something that verifies.
# shellcheck source=tests/common.sh
source "$(dirname "$0")/../common.sh"

echo '.globl _start; _start: nop' >start.s
for sample in "$root"/rewriter/tests/"$arch_directory"/*.s; do
    mode=full
    [[ $sample != */stores-only*.s ]] || mode=stores
    lfi-clang -flfi-sandbox=$mode -nostdlib -Wl,--no-gc-sections start.s "$sample" -o program
    expect_status 0 lfi-verify --sandbox $mode program
done
