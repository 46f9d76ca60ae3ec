#!/usr/bin/env bash
# A link names the input that has no guards, and leaves no output.
# shellcheck source=tests/common.sh
source "$(dirname "$0")/../common.sh"

echo 'int peek(int *); int main(int count, char **words) { return peek(&count); }' >main.c
echo 'int peek(int *at) { return *at; }' >peek.c
echo 'int __printf_chk(int, const char *, ...); int peek(int *at) { return __printf_chk(1, "%d", *at); }' >glibc.c
mkdir 'lib ü' shared
host_cc -w -O2 -c peek.c glibc.c
llvm-ar-19 rc 'lib ü/libpeek.a' peek.o
llvm-ar-19 rc libglibc.a glibc.o
host_cc -shared -nostdlib -fPIC peek.c -o shared/libpeek.so

# blames MESSAGE COMPILER_ARGUMENT...
blames() {
    touch program
    expect_status 1 lfi-clang main.c "${@:2}" -o program
    expect_text stderr "lfi-clang: error: $1"
    [[ ! -e program ]] || fail "a failed link left its output"
}
unguarded="holds code that is not confined to a sandbox"
blames "peek.o $unguarded" peek.o
expect_text stderr "in peek+"
blames "lib ü/libpeek.a(peek.o) $unguarded" -L'lib ü' -lpeek -s
blames "libglibc.a(glibc.o) $unguarded" libglibc.a
expect_text stderr "undefined symbol: __printf_chk"
blames "shared/libpeek.so: a sandbox cannot load a shared library" shared/libpeek.so
blames "shared/libpeek.so: a sandbox cannot load a shared library" -Lshared -lpeek

lfi-clang -flto -c -xc /dev/null -o bitcode.o
llvm-ar-19 rc libmixed.a bitcode.o peek.o
blames "libmixed.a(peek.o) $unguarded" -flto libmixed.a

expect_status 1 lfi-clang main.c peek.o -o /dev/null
expect_text stderr "peek.o $unguarded"
lfi-clang main.c peek.c -o /dev/null

# An object with guards takes no blame for an ordinary error.
lfi-clang -c main.c
expect_status 1 lfi-clang main.o
expect_text stderr "undefined symbol: peek"
expect_equal "$(grep -c "$unguarded" stderr)" 0

# A member that the program does not need does no harm.
lfi-clang main.o peek.c -Lshared -L'lib ü' -lpeek -o program
expect_status 1 lfi-run program
