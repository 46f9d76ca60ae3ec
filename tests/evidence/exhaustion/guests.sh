#!/usr/bin/env bash
# Builds the scenarios' guests for $arch, in the working directory.
# shellcheck source=tests/embedding/embedding.inc
source "$(dirname "$0")/../../embedding/embedding.inc"

lfi-clang -O1 -Wall -Wextra -Werror "$(dirname "$0")/guest.c" "$here/cases.c" -o guest
llvm-strip-19 --keep-symbol={main,recurse} guest # or the profiler's map takes thousands of blocks
servant
library importer
# A system call for the verifier to find, and as many notes as it will read.
code='.set MAP, 0x10000; _start: syscall'
[[ $arch == x86_64 ]] || code='.set MAP, 0; _start: svc #0'
cat <(echo ".globl _start; $code") "$root/tests/verifier/note.s" <(echo '.zero 12 * 5400') |
    assemble_library unguarded
