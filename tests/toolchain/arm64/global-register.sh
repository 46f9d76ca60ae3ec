#!/usr/bin/env bash
# A global variable that lives in a register keeps its value across calls.
# shellcheck source=tests/common.sh
source "$(dirname "$0")/../../common.sh"

cat >main.c <<'END'
#include <stdio.h>
register unsigned long current __asm__("x20");
__attribute__((noinline)) void show(void) { printf("%lu\n", current); }
__attribute__((noinline)) int run(unsigned long value) { current = value; show(); return 0; }
volatile unsigned long answer = 42;
int main(void) { return run(answer); }
END
for lto in -fno-lto -flto; do
    lfi-clang -O2 -Werror -ffixed-x20 $lto main.c
    expect_equal "$(lfi-run a.out)" 42
done
