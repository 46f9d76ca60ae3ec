#!/usr/bin/env bash
# The auxiliary vector offers a guest only features that it has and may use.
# shellcheck source=tests/runtime/runtime.inc
source "$(dirname "$0")/../runtime.inc"

cat >main.c <<'END'
#include <cpuid.h>
#include <stdio.h>
#include <sys/auxv.h>
int main(void) {
    unsigned a, b, c, d;
    long word = 0;
    __asm__ volatile("fnop; rdtsc; cmpxchg8b %0; cmove %%eax, %%edx; clflush %0; emms; sfence; lfence"
                     : "+m"(word) : : "eax", "edx", "cc");
    __cpuid(1, a, b, c, d);
    d &= bit_FPU | bit_TSC | bit_CX8 | bit_CMOV | bit_CLFSH | bit_MMX | bit_SSE | bit_SSE2;
    printf("%d %lu\n", getauxval(AT_HWCAP) == d, getauxval(AT_HWCAP2));
}
END
lfi-clang main.c -o program
expect_equal "$(lfi-run program)" '1 0'

# The C library learns from the runtime what the processor has, so a host can deny `cpuid`.
cat >plain.c <<'END'
#include <stdio.h>
extern unsigned char __lfi_features;
int main(void) { printf("%d\n", __lfi_features); }
END
lfi-clang plain.c -o plain
lfi-verify --deny cpuid,timers,random,cache,gathers plain
expect_equal "$(lfi-run plain)" $(($(grep -cwm1 avx2 /proc/cpuinfo) + 2 * $(grep -cwm1 erms /proc/cpuinfo)))
