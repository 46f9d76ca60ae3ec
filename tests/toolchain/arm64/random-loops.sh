#!/usr/bin/env bash
# Level 3 regroups the addresses of random loops, and they compute what they do at level 0.
# SEED and LOOPS vary them.
# shellcheck source=tests/common.sh
source "$(dirname "$0")/../../common.sh"

cat >main.c <<'EOF'
#include <stdio.h>
extern unsigned char middle[];
extern unsigned long (*loops[])(unsigned char *, unsigned long);
int main(void) {
    unsigned state = 1;
    for (long at = -(1 << 20); at < 1 << 20; at++)
        middle[at] = (state = state * 1664525 + 1013904223) >> 24;
    for (int i = 0; loops[i]; i++)
        printf("loop%d %lx\n", i, loops[i](middle, i * 0x9e3779b97f4a7c15));
}
EOF
python3 "$root/tests/toolchain/arm64/random_loops.py" "${SEED:-1}" "${LOOPS:-2000}" >loops.s

lfi-clang -O2 -flfi-level=0 main.c loops.s -o plain
lfi-run ./plain >expected
for mode in full stores; do
    lfi-clang -O2 -flfi-sandbox=$mode main.c loops.s -o $mode
    lfi-run --sandbox stores --timeout 60s ./$mode >actual
    diff expected actual || fail "loops differ with -flfi-sandbox=$mode"
done
