#!/usr/bin/env bash
# Exceptions, RTTI and setjmp, at each level of guards.
# shellcheck source=tests/common.sh
source "$(dirname "$0")/../common.sh"

levels=(3)
[[ $arch != aarch64 ]] || levels=(0 1 2 3)
for flags in -O0 -O2 '-Os -g -fomit-frame-pointer -fstack-protector-all'; do
    # shellcheck disable=SC2086 # several flags
    lfi-clang++ -std=c++20 $flags -S "$root/tests/cxx/exceptions.cpp"
    for level in "${levels[@]}"; do
        lfi-clang++ -flfi-level="$level" exceptions.s -o program
        expect_status 0 lfi-run program
        expect_text stdout "all caught"
    done
done
