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
for compiler in lfi-clang lfi-gcc; do
    for flags in -g '-masm=intel -DWHOLE_FILE -g'; do
        # shellcheck disable=SC2086 # several flags
        $compiler -O2 $flags intel.c -o program
        expect_status 42 lfi-run program
    done
done
