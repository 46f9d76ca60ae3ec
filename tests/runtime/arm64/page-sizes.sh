#!/usr/bin/env bash
# The runtime and the guest's C library work with 16 and 64 KiB pages, whatever this host has.
# shellcheck source=tests/runtime/runtime.inc
source "$(dirname "$0")/../runtime.inc"
for name in calls memory tool traps; do
    guest $name
done
lfi-clang "$root"/tests/unix/guests/{processes,mappings}.c "$here/cases.c" -o unix
mapfile -t objects < <(find "$root/runtime/lfi-run" -name '*.c' -printf "$root/build/runtime/aarch64/lfi-run/%P.o\n")

for page in 16384 65536; do
    ((page >= $(getconf PAGESIZE))) || continue
    mkdir $page
    (
        cd $page
        host_cc_with_liblfi -DPAGE=$page "${objects[@]}" \
            "$here/arm64/large_pages.c" "$root/build/runtime/aarch64/liblfi_demangle.a" \
            -Wl,--wrap={getpagesize,mmap,munmap,mprotect,madvise} -o lfi-run
        run() { run_native ./lfi-run "$@"; }
        expect_equal "$(run ../tool page-size)" $page
        run --dir . --memory 256M ../calls
        run --dir . ../memory rules
        run --memory 100M ../memory limit
        run ../memory whole
        run --dir . ../memory model
        for name in fork_copies_everything a_child_sees_nothing_of_the_dead parts_of_a_shared_mapping \
            remapping_private_memory remapping_a_shared_file; do
            expect_equal "$(run --dir . --env EMULATED=1 ../unix $name)" passed
        done
        expect_status 139 run ../traps recursion
        expect_text stderr 'stack overflow'
    )
done
