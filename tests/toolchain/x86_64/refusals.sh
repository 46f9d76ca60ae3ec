#!/usr/bin/env bash
# What cannot be confined is reported at its source, and leaves no output.
# shellcheck source=tests/common.sh
source "$(dirname "$0")/../../common.sh"

cat >inline.c <<'EOF'
void f(void) {
    __asm__("int $128");
}
EOF
expect_status 1 lfi-clang -g -c inline.c
expect_text stderr "in f (inline.c:2): int \$128: the only way into the runtime"
[[ ! -e inline.o ]] || fail "an object was written"

printf '#define TRAP wrgsbase %%rax\n\n\tTRAP\n' >macro.S
expect_status 1 lfi-clang -c macro.S
expect_text stderr "macro.S:3: wrgsbase %rax: the segment registers belong to the runtime"

printf 'ret\n\nmovq %%eax, %%rbx\n' >typo.s
expect_status 1 lfi-clang -c typo.s
expect_text stderr "typo.s:3:"

printf '.rept 2\nnop\n.endr\nmovq %%eax, %%rbx\n' >repeated.s
expect_status 1 lfi-clang -c repeated.s
expect_text stderr "repeated.s:4:"
printf '.rept 2\nnop\n.endr\nsysenter\n' >repeated.S
expect_status 1 lfi-clang -c repeated.S
expect_text stderr "repeated.S:4: sysenter"

echo 'earlier' >out.s
echo 'sysenter' >in.s
expect_status 1 lfi-rewrite in.s -o out.s
expect_text stderr "in.s:1: sysenter: the only way"
expect_equal "$(cat out.s)" earlier
expect_status 1 lfi-rewrite in.s -o new.s
[[ ! -e new.s ]] || fail "an output was written"

# The rewriter cannot read instructions that are written as filler, but the link verifies them.
echo 'int main(void) { __asm__(".fill 1, 2, 0x050f"); }' >bytes.c
expect_status 1 lfi-clang bytes.c -o bytes
expect_text stderr "in main+"
[[ ! -e bytes ]] || fail "an executable was left"
lfi-clang -flfi-no-verify bytes.c -o bytes
expect_status 1 lfi-verify bytes
