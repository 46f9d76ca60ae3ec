#!/usr/bin/env bash
# A stores-only program runs only where that is allowed, and a link cannot mix the modes.
# shellcheck source=tests/stores-only/stores-only.inc
source "$(dirname "$0")/stores-only.inc"

lfi-clang -c "$root/examples/hello.c" -o stores.o
command lfi-clang -c "$root/examples/hello.c" -o full.o
lfi-clang stores.o -o stores
command lfi-clang full.o -o full

expect_status 1 lfi-verify stores
expect_text stderr "[stores-only]"
expect_status 0 lfi-verify --sandbox stores stores full
expect_status 126 command lfi-run stores
expect_text stderr "--sandbox stores"
expect_status 126 command lfi-run --sandbox stores --sandbox full stores
expect_status 125 command lfi-run --sandbox loads stores
expect_text stderr "expected full or stores"
expect_status 0 lfi-run full
expect_status 0 lfi-run stores
expect_text stdout Hello

# Nor can a guest start one by itself.
command lfi-clang -xc - -o starter <<'END'
#include <unistd.h>
int main(int, char **arguments) { return execv(arguments[1], arguments + 1) == -1 ? 9 : 8; }
END
expect_status 9 command lfi-run --dir . starter "$PWD/stores"
expect_status 0 lfi-run --dir . starter "$PWD/stores"

llvm-ar-19 rc libfull.a full.o
command lfi-clang -flto -c "$root/examples/hello.c" -o bitcode.o
for input in full.o '-flto bitcode.o' '-L. -lfull'; do
    # shellcheck disable=SC2086 # several flags
    expect_status 1 lfi-clang $input -o mixed
    expect_text stderr "was not compiled with -flfi-sandbox=stores"
done
expect_status 1 command lfi-clang stores.o -o mixed
expect_text stderr "an object was compiled with -flfi-sandbox=stores"
[[ ! -e mixed ]] || fail "a mixed link left its output"
