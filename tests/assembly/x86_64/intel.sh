#!/usr/bin/env bash
# Inline assembly may be in Intel syntax, whether -masm=intel or a directive says so.
# shellcheck source=tests/common.sh
source "$(dirname "$0")/../../common.sh"

cat >intel.c <<'EOF'
int values[] = {1, 2, 39};
__attribute__((noinline)) int third(int *p) {
    int value;
#ifdef WHOLE_FILE
    __asm__("mov %0, DWORD PTR [%1 + 8]" : "=r"(value) : "r"(p) : "memory");
#else
    __asm__(".intel_syntax noprefix; mov eax, DWORD PTR [rdi + 8]; .att_syntax"
            : "=a"(value) : "D"(p) : "memory");
#endif
    return value;
}
int main(int argc, char **argv) { return third(values) + values[argc] + values[0]; }
EOF
for command in lfi-gcc lfi-clang 'lfi-clang -masm=intel -DWHOLE_FILE'; do
    $command -O2 -g intel.c -o program
    expect_status 42 lfi-run program
done
expect_status 1 lfi-gcc -masm=intel -DWHOLE_FILE intel.c
expect_text stderr "-masm=intel is not supported"
