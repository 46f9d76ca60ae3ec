#!/usr/bin/env bash
# The auxiliary vector offers a guest only the features that it may use.
# shellcheck source=tests/runtime/runtime.inc
source "$(dirname "$0")/../runtime.inc"
# shellcheck source=tests/runtime/arm64/link.inc
source "$here/arm64/link.inc"

cat >show.c <<'END'
#include <stdio.h>
#include <sys/auxv.h>
int main(void) { printf("%#lx %#lx\n", getauxval(AT_HWCAP), getauxval(AT_HWCAP2)); }
END
lfi-clang show.c -o guest
host_cc show.c -o native
read -ra offered < <(lfi-run guest)
read -ra present < <(run_native ./native)

# For each feature that may be offered, its instructions. The bits of AT_HWCAP2 count from 64.
samples=([0]='fadd d0, d0, d0' 'add v0.4s, v0.4s, v0.4s' wfe 'aese v0.16b, v0.16b'
    'pmull v0.1q, v0.1d, v0.1d' 'sha1h s0, s0' 'sha256h q0, q0, v0.4s' 'crc32x w0, w0, x0'
    'ldadd x0, x0, [sp]' 'fadd h0, h0, h0' 'fadd v0.8h, v0.8h, v0.8h' [12]='sqrdmlah s0, s0, s0'
    'fjcvtzs w0, d0' 'fcadd v0.4s, v0.4s, v0.4s, #90' 'ldapr x0, [sp]' [17]='rax1 v0.2d, v0.2d, v0.2d'
    'sm3partw1 v0.4s, v0.4s, v0.4s' 'sm4e v0.4s, v0.4s' 'sdot v0.4s, v0.16b, v0.16b'
    'sha512h q0, q0, v0.2d' [23]='fmlal v0.4s, v0.4h, v0.4h' [25]='ldar x0, [sp]'
    'ldapur x0, [sp, #8]' 'setf8 w0; rmif x0, #0, #1; cfinv' [29]=sb
    [71]='axflag; xaflag' 'frint32z d0, d0; frint64x v0.4s, v0.4s'
    [77]='smmla v0.4s, v0.16b, v0.16b; usdot v0.4s, v0.16b, v0.16b'
    'bfmmla v0.4s, v0.8h, v0.8h; bfcvt h0, s0' [84]='msr fpcr, xzr' 'frecpe s0, s0'
    [96]='bfdot v0.4s, v0.8h, v0.8h')
usable=($((1 << 11)) 0) # HWCAP_CPUID: the rewriter emulates the ID registers
for bit in "${!samples[@]}"; do
    ((present[bit / 64] >> bit % 64 & 1)) || continue
    ((usable[bit / 64] |= 1 << bit % 64))
    echo "${samples[bit]}"
done >samples.s
expect_equal "$((offered[0])) $((offered[1]))" "${usable[*]}"
link samples <<<".arch armv8.6-a+fp16fml+crypto+sha3+sm4
    $(cat samples.s)
    mov x0, #0; runtime_call EXIT_GROUP"
expect_status 0 lfi-run samples
