#!/usr/bin/env bash
# In a call from gdb, only the return that gdb set up goes around the guard.
# shellcheck source=tests/runtime/runtime.inc
source "$(dirname "$0")/../runtime.inc"
command -v gdb >/dev/null || skip "gdb is not installed"

# f enters itself again, with a return address outside the sandbox.
cat >f.s <<'END'
    .globl f
    .type f, @function
f:  btsl $0, once(%rip)
    jc 1f
    movabsq $0x123400000008, %rax
    pushq %rax
    jmp f
1:  ret
    .data
once: .long 0
END
echo 'int f(void); int main(int count, char **) { return count > 1 ? f() : 0; }' >main.c
lfi-clang -std=c23 main.c f.s -o app
lfi-run --gdb -nx -batch -ex 'break main' -ex run -ex 'print (int)f()' \
    -ex 'frame 0' app >stdout 2>&1
expect_text stdout 'received signal SIG'
grep -qE '^#0 .* f \(\)' stdout || fail "f got past its guard: $(cat stdout)"
