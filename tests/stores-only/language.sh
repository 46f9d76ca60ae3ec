#!/usr/bin/env bash
# C and C++ mean the same in stores-only mode, and all of its libraries verify.
# shellcheck source=tests/stores-only/stores-only.inc
source "$(dirname "$0")/stores-only.inc"

for flags in '-O0 -Wl,-z,pack-relative-relocs' '-O2 -g -fstack-protector-all' '-O3 -march=native' '-Oz -flfi-level=0' '-O2 -flto'; do
    # shellcheck disable=SC2086 # several flags
    agrees_with_baseline $flags "$root/tests/toolchain/language.c"
done
lfi-gcc -O2 "$root/tests/toolchain/language.c" -o with-gcc
lfi-run with-gcc | diff expected -

lfi-clang++ -std=c++20 -O2 "$root/tests/cxx/exceptions.cpp" -o exceptions
expect_status 0 lfi-run exceptions
expect_text stdout "all caught"

lfi-clang -xc - <<<'int main(void) { return 0; }' -xnone -o everything \
    -Wl,--no-gc-sections,--whole-archive "$root/build/lib/lfi/$arch"/stores/usr/lib/lib{c,c++,unwind}.a \
    -Wl,--no-whole-archive
