#!/usr/bin/env bash
# A violation has its source line, and no debug information changes a verdict or takes much memory.
# shellcheck source=tests/common.sh
source "$(dirname "$0")/../common.sh"
# shellcheck source=tests/verifier/link.inc
source "$root/tests/verifier/link.inc"

mkdir src out
printf '\nstatic inline int peek(int *p) { return *p; }\n' >src/peek.h
cat >src/bad.c <<'END'
#include "peek.h"
int poke(int *p, int *q) {
    *p = 1;
    return peek(q);
}
END
echo 'int poke(int *, int *); int main(int n) { return poke(&n, &n); }' >src/main.c

# build FLAG...: in a directory of its own, as Meson does.
build() (
    cd out
    lfi-clang -flfi-sandbox=none -O2 -c "$@" ../src/bad.c
    lfi-clang -flfi-no-verify -w "$@" ../src/main.c bad.o -o ../app
)
# expect_sources FIRST SECOND: those of the store and the load.
expect_sources() {
    expect_status 1 lfi-verify app
    expect_equal "$(sed -nE 's/^app: 0x.* in poke\+0x[0-9a-f]+ \(([^)]*)\): .*\[memory\].*/\1/p' stderr | xargs)" "$*"
}
build -gdwarf-4
(cd out && cp ../app . && expect_sources "$(dirname "$PWD")"/src/{bad.c:3,peek.h:2})
build -gdwarf-5 -gdwarf64
expect_sources src/bad.c:3 src/peek.h:2
build -g
expect_sources src/bad.c:3 src/peek.h:2
llvm-objcopy-19 --compress-debug-sections=zlib app
expect_sources src/bad.c:3 src/peek.h:2

# expect_no_source [OPTION]...: when standard input is the assembly of .debug_line.
expect_no_source() {
    { echo '.section .debug_line' && cat; } >lines.s
    cat - lines.s <<<".globl _start; _start: $unguarded" | link hostile --compress-debug-sections=zlib
    expect_within 48 1 prlimit --cpu=10 lfi-verify "$@" hostile
    expect_text stderr "hostile: 0x200000 in _start+0x0: $unguarded: "
    cat - lines.s <<<'.globl _start; _start: trap' | link hostile
    expect_status 0 lfi-verify "$@" hostile
    rm hostile hostile.o
}
# table FILES PROGRAM: of DWARF 3, with no standard opcode.
table() {
    echo ".long 3f - 1f; 1: .short 3; .long 2f - 0f; 0: .byte 1, 1, 0, 1, 1, 0; $1; .byte 0; 2: $2; 3:"
}
expect_no_source <<<'.fill 1000, 1, 0xff'
# Two million files, in the header and then in the program.
table '.fill 2 << 20, 5, 0x61' '' | expect_no_source
table '' '.fill 2 << 20, 8, 0x61030600' | expect_no_source
# Far more than the memory allowed, once it is inflated.
expect_no_source --max-memory 32M <<<'.zero 64 << 20'
