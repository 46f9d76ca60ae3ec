#!/usr/bin/env bash
# A file of the wrong kind, or a damaged one, gets its cause, in little time and memory.
# shellcheck source=tests/common.sh
source "$(dirname "$0")/../common.sh"
# shellcheck source=tests/verifier/link.inc
source "$root/tests/verifier/link.inc"

# expect_refusal STATUS FILE CAUSE
expect_refusal() {
    expect_within 32 "$1" lfi-verify "$2"
    expect_text stderr "$2: $3"
}
expect_unusable() { expect_refusal 2 "$@"; }

expect_unusable missing "cannot read: No such file"
expect_unusable . "is a directory"
expect_unusable /dev/zero "not a regular file"
mkfifo fifo
expect_unusable fifo "not a regular file"
touch empty
expect_unusable empty "not an ELF file (it is empty)"
truncate -s 1G zeros
expect_unusable zeros "not an ELF file"

# Damaged files. The program headers start at 64, and take 56 bytes each.
link good <<<'.globl _start; _start: trap'
expect_status 0 lfi-verify good
head -c 40 good >short
expect_unusable short "truncated: the ELF header"
head -c 100 good >short
expect_unusable short "truncated: the program header table"
head -c -1 good >short
expect_unusable short "truncated: the section header table"
text_size=$((64 + 32)) second_address=$((64 + 56 + 16))
cp good damaged && overwrite damaged $text_size 8 $((1 << 20))
expect_unusable damaged "truncated: a segment"
cp good damaged && overwrite damaged $second_address 8 0x200000
expect_refusal 1 damaged "segments are out of order or share a page [segment-order]"

# Large files, of which only the headers and the text are read.
cp good large && truncate -s 2G large
expect_within 32 0 lfi-verify large
expect_status 2 prlimit --as=$((100 << 20)) lfi-verify large
expect_text stderr "cannot read: out of memory"
truncate -s +1 large
expect_unusable large "larger than the limit of 2 GiB"
cp /bin/sh large && truncate -s 2G large
expect_refusal 1 large "dynamically linked executable: this file has no LFI note"
link large --section-start=.note.lfi=0xf0000000 <<<'.if MAP; .set MAP, 0x60000000; .endif
    .globl _start; _start: trap'
truncate -s 2G large
overwrite large $text_size 8 $((1200 << 20))
overwrite large $((text_size + 8)) 8 $((1200 << 20))
expect_unusable large "checking it takes at least $([[ $arch == x86_64 ]] && echo 2401 || echo 1201) MiB \
of memory, but --max-memory is 1024 MiB"
rm large zeros

# ELF files that are not static executables.
expect_refusal 1 good.o "object file: this is not a static executable"
ld.lld-19 -shared good.o -o library.so
expect_refusal 1 library.so "shared library or position-independent executable: this is not a static"
ld.lld-19 good.o library.so --dynamic-linker=/lib/ld.so -o dynamic
expect_refusal 1 dynamic "dynamically linked executable: this is not a static"

# expect_foreign TRIPLE CAUSE
expect_foreign() {
    llvm-mc-19 -triple="$1" -filetype=obj -o foreign </dev/null
    expect_unusable foreign "$2"
}
expect_foreign riscv64 "built for another processor (RISCV)"
expect_foreign i386 "not a 64-bit little-endian ELF file (it is 32-bit)"
expect_foreign aarch64_be "not a 64-bit little-endian ELF file (it is big-endian)"
expect_foreign "$arch-apple-darwin" "not an ELF file (it is a Mach-O file)"
expect_foreign wasm32 "not an ELF file (it is a WebAssembly module)"
llvm-mc-19 -triple="$arch-windows" -filetype=obj -o windows.obj <<<'.globl start; start: nop'
lld-link-19 /entry:start /subsystem:console windows.obj
expect_unusable windows.exe "not an ELF file (it is a Windows PE file)"
llvm-ar-19 rc library.a good.o
expect_unusable library.a "not an ELF file (it is an archive"
expect_unusable "$0" "not an ELF file (it is a script)"
gzip --keep good
expect_unusable good.gz "not an ELF file (it is compressed with gzip)"

expect_status 2 lfi-verify
expect_text stderr "Usage: lfi-verify"
for options in --jobs=0 --max-memory={0,lots} --max-violations=-1 '--json --sarif' '--json --quiet'; do
    # shellcheck disable=SC2086 # some are two words
    expect_status 2 lfi-verify $options good
    expect_text stderr "${options%%[= ]*}"
done
