#!/usr/bin/env bash
# Programs in each released version of the ABI still run. They are built without our toolchain.
# shellcheck source=tests/runtime/runtime.inc
source "$(dirname "$0")/runtime.inc"

# still_runs NAME NOTE_ADDRESS DATA_ADDRESS STATUS
still_runs() {
    cat >layout.ld <<END
SECTIONS {
    .text 0x200000 : { *(.text) }
    .note.lfi $2 : { *(.note.lfi) }
    .rodata : { *(.rodata) }
    .data $3 : { *(.data) }
    .bss : { *(.bss) }
}
END
    llvm-mc-19 --triple="$arch" --filetype=obj "$here/$arch_directory/$1.s" -o "$1.o"
    ld.lld-19 --script layout.ld "$1.o" -o "$1"
    expect_status 0 lfi-verify "$1"
    expect_status "$4" lfi-run "$1"
    expect_equal "$(cat stdout)" ok
}

case $arch in
x86_64) still_runs abi-1 0x202000 0x203000 24 ;;
aarch64) still_runs abi-1 0x210000 0x220000 25 ;;
*) fail "there is no stored program for $arch" ;;
esac
