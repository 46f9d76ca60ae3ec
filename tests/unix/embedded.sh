#!/usr/bin/env bash
# Through lfi.h: programs with processes, threads and signals run, stop and leave nothing behind.
# shellcheck source=tests/embedding/embedding.inc
source "$(dirname "$0")/../embedding/embedding.inc"
guests=$root/tests/unix/guests
mkdir bin
lfi-clang "$guests"/{processes,threads,signals,mappings,tenant}.c "$here/cases.c" -o bin/sh
lfi-clang "$guests/limits.c" "$here/cases.c" -o bin/limits
servant
host embedded ../unix/hosts -g -O0 "$embedding/hosts/cases.c" "$here/cases.c"
run_cases embedded
