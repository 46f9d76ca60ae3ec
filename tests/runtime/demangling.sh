#!/usr/bin/env bash
# Backtraces and the verifier's messages demangle C++ names, and no name can hang them.
# shellcheck source=tests/runtime/runtime.inc
source "$(dirname "$0")/runtime.inc"

cat >main.c <<'END'
void crash(void) { *(volatile int *)8 = 0; }
int main(void) { crash(); return 0; }
END
lfi-clang main.c -o good
lfi-clang -flfi-sandbox=none -c main.c -Dmain=unused -o unguarded.o
echo 'void crash(void); int main(void) { crash(); }' >caller.c
lfi-clang -flfi-no-verify caller.c unguarded.o -o bad

# shows SYMBOL NAME
shows() {
    llvm-objcopy-19 --redefine-sym "crash=$1" good traps
    expect_status 139 lfi-run traps
    expect_text stderr " in $2+0x"
    expect_text stderr ' in main+0x'
    llvm-objcopy-19 --redefine-sym "crash=$1" bad refused
    expect_status 1 lfi-verify refused
    expect_text stderr " in $2+0x"
    expect_status 126 lfi-run refused
    expect_text stderr " in $2+0x"
}
shows _ZN5shape4areaIdEET_RKS1_ 'double shape::area<double>(double const&)'
long=$(printf 'x%.0s' {1..600})
shows "_Z600${long}v" "$long()"
shows _Znonsense _Znonsense

# The commands need no other file to demangle, and work with SIGCHLD ignored.
llvm-objcopy-19 --redefine-sym crash=_ZN1a1bEv bad refused
mkdir -p alone/bin && cp "$root"/build/bin/lfi-{run,verify} alone/bin
expect_status 1 env --ignore-signal=CHLD alone/bin/lfi-verify refused
expect_text stderr ' in a::b()+0x'
if ! emulated; then
    expect_status 126 alone/bin/lfi-run refused
    expect_text stderr ' in a::b()+0x'

    slow=_Z1fI$(printf '1aIL%.0s' {1..11})
    shows "$slow" "$slow"
fi

# The guest's memory does not count towards the demangler's.
cat >large.c <<'END'
#include <stdlib.h>
void *volatile kept;
void crash(void) __asm__("_ZN1a1bEv");
void crash(void) { *(volatile int *)8 = 0; }
int main(void) { if ((kept = malloc(1 << 30))) crash(); }
END
lfi-clang large.c -o large
expect_status 139 lfi-run large
expect_text stderr ' in a::b()+0x'
