#!/usr/bin/env bash
# Code that is generated at link time gets guards, whatever mix of bitcode and objects it comes from.
# shellcheck source=tests/common.sh
source "$(dirname "$0")/../common.sh"

mkdir 'in ü' tmp
export TMPDIR=$PWD/tmp
cat >main.c <<'END'
#include <stdio.h>
#include <stdlib.h>
int scale(int), native(int), from_assembly(int *);
extern int anchor;
int never_called(void) { return anchor; }
int callback(int value) { return value + 1; }
int main(int count, char **words) {
    // Only the code generator asks for 128-bit division.
    volatile unsigned __int128 wide = (unsigned __int128)count << 100;
    int *cell = malloc(sizeof *cell);
    *cell = 7;
    printf("%d %d %d %d\n", scale(count), native(count), from_assembly(cell), (int)(wide / (wide >> 3)));
}
END
cat >scale.c <<'END'
#ifdef __x86_64__
__asm__(".text\n.globl load\nload: movl (%rdi), %eax\nret");
#define ADD ".rept 2\naddl (%1), %0\n.endr"
#else
__asm__(".text\n.globl load\nload: ldr w0, [x0]\nret");
#define ADD ".rept 2\nldr w9, [%1]\nadd %w0, %w0, w9\n.endr"
#endif
int load(int *);
static _Thread_local volatile int factor = 6;
int scale(int value) { return factor * value; }
int from_assembly(int *cell) {
    int sum = load(cell);
    __asm__(ADD : "+&r"(sum) : "r"(cell) : "memory", "cc"
#ifdef __aarch64__
            , "x9"
#endif
    );
    return sum;
}
END
echo 'int callback(int); int native(int value) { return 10 * callback(value); }' >native.c
announcing() {
    echo "int puts(const char *), $1; __attribute__((constructor)) static void start(void) { puts(\"$1\"); }" >"$1.c"
}
announcing anchor
announcing unused
lfi-clang -O2 -c native.c anchor.c

for lto in -flto -flto=thin; do
    lfi-clang -O2 -g "$lto" -c main.c scale.c unused.c
    rm -f 'in ü'/*
    llvm-ar-19 rc 'in ü/libmixed.a' scale.o native.o anchor.o unused.o
    llvm-ar-19 rcT 'in ü/libthin.a' scale.o native.o anchor.o unused.o

    expect_status 0 lfi-clang -O2 "$lto" main.o -L'in ü' -lmixed -o program
    expect_equal "$(cat stderr)" ""
    expect_equal "$(lfi-run program)" $'anchor\n6 20 21 8'
    # Nothing is left of a function that was inlined from another file.
    expect_equal "$(llvm-nm-19 program | grep -c ' scale$')" 0
    address=$(llvm-nm-19 program | awk '$3 == "callback" { print $1 }')
    expect_text <(llvm-addr2line-19 -e program "0x$address") "$PWD/main.c:6"

    # The flag is not needed at the link, and the same code results from either kind of archive.
    lfi-clang main.o -Wl,--whole-archive 'in ü/libthin.a' -Wl,--no-whole-archive -o whole
    expect_equal "$(lfi-run whole | sort)" $'6 20 21 8\nanchor\nunused'
    lfi-clang -O2 "$lto" main.o 'in ü/libthin.a' -o again
    cmp program again

    lfi-clang -r "$lto" main.o scale.o -o partial.o
    lfi-clang partial.o native.o anchor.o -o again
    expect_equal "$(lfi-run again)" $'anchor\n6 20 21 8'

    expect_status 1 lfi-clang "$lto" main.o scale.o -Wl,--whole-archive 'in ü/libmixed.a' -Wl,--no-whole-archive
    expect_text stderr "duplicate symbol: scale"
    expect_text stderr "in ü/libmixed.a(scale.o)"
    expect_equal "$(ls 'in ü')" $'libmixed.a\nlibthin.a'
done

lfi-clang -O2 -flto=thin -g -gsplit-dwarf -Wl,--thinlto-cache-dir=cache main.o -L'in ü' -lmixed -o again
expect_equal "$(lfi-run again)" $'anchor\n6 20 21 8'
lfi-clang main.o -L'in ü' -lmixed -Wl,--dependency-file=link.d
expect_text link.d ' main.o in\ ü/libmixed.a '
lfi-clang -O2 -flto=auto -ffat-lto-objects main.c scale.c native.c anchor.c -o fat
expect_equal "$(lfi-run fat)" $'anchor\n6 20 21 8'
expect_equal "$(ls -A tmp)" ""

agrees_with_baseline -O2 -flto "$root/tests/toolchain/language.c"
if [[ $arch == aarch64 ]]; then
    # The link's level holds.
    lfi-clang -O2 -flto -flfi-level=0 "$root/tests/toolchain/language.c" -o plain
    expect_status 1 cmp plain sandboxed
fi
