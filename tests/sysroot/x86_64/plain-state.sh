#!/usr/bin/env bash
# The C library's common functions keep a library on the short path for calls, and our fmodl is exact.
# shellcheck source=tests/common.sh
source "$(dirname "$0")/../../common.sh"

rare_instructions() {
    lfi-clang -flfi-library -flfi-export="$1" -xc /dev/null -o library
    llvm-objdump-19 --disassemble library |
        grep -cE $'\t(fldcw|fninit|fnstsw|fnstenv|fldenv|ldmxcsr|stmxcsr|std)\\b|%(mm|zmm|k)[0-9]' || true
}
expect_equal "$(rare_instructions printf,sscanf,strtod,pow,fmod,floor,qsort,memmove,strftime)" 0
(($(rare_instructions fesetround) > 0)) || fail "the check sees nothing"

cat >remainders.c <<'END'
#include <math.h>
#include <stdio.h>

int main(void) {
    const long double values[] = {0,  -0.0L, 1,         -7,        0.1L,       3e-4940L,
                                  10, 1e19L, 1e4900L, -0x1p200L, 0x1.8p-9L, INFINITY, NAN};
    for (int i = 0; i < 13; i++) {
        for (int j = 0; j < 13; j++) {
            long double remainder = fmodl(values[i], values[j]);
            printf("%.21Lg\n", isnan(remainder) ? NAN : remainder);
        }
    }
}
END
lfi-clang -O1 -fno-builtin remainders.c -o remainders
host_cc -O1 -fno-builtin remainders.c -lm -o native
expect_equal "$(lfi-run remainders)" "$(./native)"
