#!/usr/bin/env bash
# Debug information in which only some files have a checksum assembles with no warning.
# shellcheck source=tests/common.sh
source "$(dirname "$0")/../common.sh"

printf 'int f(void) { return 1; }\n#line 7 "grammar.y"\nint g(void) { return 2; }\n' >mixed.c
expect_status 0 lfi-clang -g -c mixed.c
expect_equal "$(cat stderr)" ""
llvm-dwarfdump-19 --debug-line mixed.o >lines
expect_text lines grammar.y
lfi-clang -g -save-temps -c mixed.c
