#!/usr/bin/env bash
# What cannot be confined is reported by name at its source, and leaves no output.
# shellcheck source=tests/common.sh
source "$(dirname "$0")/../../common.sh"

# refuses INSTRUCTION REASON
refuses() {
    printf 'void f(void) {\n    __asm__("%s");\n}\n' "$1" >inline.c
    expect_status 1 lfi-clang -g -c inline.c
    expect_text stderr "in f (inline.c:2): "
    expect_text stderr "$2"
    [[ ! -e inline.o ]] || fail "an object was written"
}
refuses 'ptrue p0.b' 'SVE is not supported'
refuses '.inst 0x2518e3e0' 'SVE is not supported'
refuses '.inst 0xffffffff' 'not whole instructions'
refuses '.inst 0x14000002' 'guards change the distances'
refuses 'smstart' 'SME is not supported'
refuses 'adr x0, 1f; add x0, x0, x1, lsl #3; br x0; 1: nop' 'guards change the distances'

echo 'void twice(int *p, int n) { while (n--) *p++ *= 2; }' >loop.c
clang-19 --target=aarch64-linux-musl -O2 -march=armv8-a+sve -S loop.c
expect_status 1 lfi-clang -c loop.s
expect_text stderr "SVE is not supported"
for extension in sve sme; do
    expect_status 1 lfi-clang -march=armv9-a+$extension -c loop.c
    expect_text stderr "cannot run ${extension^^}"
done

# The rewriter cannot read instructions that are written as filler, but the link verifies them.
echo 'int main(void) { __asm__(".fill 1, 4, 0xd4000001"); }' >number.c
expect_status 1 lfi-clang number.c -o number
expect_text stderr "in main+"
