#!/usr/bin/env bash
# liblfi.so works as the archive does when it is linked. Loaded later, it refuses what is unsafe.
# shellcheck source=tests/embedding/embedding.inc
source "$(dirname "$0")/embedding.inc"
[[ -z ${SANITIZER-} ]] || skip "only the archive is built with sanitizers"
servant
guest tool

symbols() { llvm-nm-19 --defined-only --extern-only --just-symbol-name "$@" | sed -n 's/@.*//; /^[a-z_][a-z_0-9]*$/p' | sort; }
expect_equal "$(symbols --dynamic "${liblfi%.a}.so")" "$(symbols "$liblfi")"

liblfi=${liblfi%.a}.so
cases_host signals -Wl,-rpath,"$(dirname "$liblfi")"
run_cases signals
llvm-readelf-19 --needed-libs signals >needed
expect_text needed liblfi.so

host_cc -I"$root/build/include" "$embedding/hosts/late_loader.c" -o late_loader
expect_status 0 run_native ./late_loader "$liblfi"
expect_text stdout sigaction
expect_text stdout LD_PRELOAD
