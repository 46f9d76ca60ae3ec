#!/usr/bin/env bash
# lfi-clang's own options work, and it says why when one of Clang's cannot.
# shellcheck source=tests/common.sh
source "$(dirname "$0")/../common.sh"

echo 'int main(int count, char **words) { return words[count - 1][1] - words[0][2]; }' >main.c

# refuses FLAG REASON
refuses() {
    expect_status 1 lfi-clang "$1" main.c
    expect_text stderr "$2"
}
refuses -flfi-sandbox=some "unknown option -flfi-sandbox=some"
refuses -flfi-level=4 "the levels are 0, 1, 2 and 3"
refuses -fsanitize=undefined,address "no sanitizer libraries"
refuses -fsanitize=undefined "works with -fsanitize-trap=all"
refuses -fsanitize=cfi-icall "jump tables"
refuses --coverage "no library for coverage"
refuses -fprofile-instr-generate=file "no library for coverage"
refuses -fopenmp "no OpenMP library"
refuses -stdlib=libstdc++ "C++ library is libc++"
refuses -m32 "64-bit"
expect_status 1 lfi-clang main.c -o
expect_text stderr "argument to '-o' is missing"
refuses -Wa,--strange "unsupported assembler option --strange"
refuses -pg "does not support gprof"
for triple in riscv64-linux-gnu aarch64_be-linux-musl aarch64-linux-gnu_ilp32 arm64-apple-darwin \
    x86_64-linux-gnux32; do
    refuses --target=$triple "cannot build for $triple"
done
lfi-clang -fsanitize=address -fopenmp -fno-sanitize=all -fno-openmp -c main.c
expect_status 0 lfi-clang -fuse-ld=gold main.c
expect_text stderr "warning: -fuse-ld=gold is ignored"

lfi-clang -O2 -c main.c -o default.o
"$arch-lfi-clang" -O2 -c main.c
cmp main.o default.o

# Our options work in response files, however those were saved, and are no options as values.
printf '\xef\xbb\xbf-O2\r\n"@in ner"\r\n' >outer
printf -- '--target=%s-linux-musl -c main.c' "$arch" | iconv -t utf-16 >'in ner'
"$root/build/bin/lfi-clang" @outer -o -flfi-sandbox=none
cmp -- -flfi-sandbox=none default.o
echo @loop >loop
refuses @loop "includes itself"

for triple in {"$arch","$arch_directory"}{,-unknown}-linux{,-musl,-gnu}; do
    lfi-clang -O2 -target "$triple" -c main.c
    cmp main.o default.o
done
expect_equal "$("$root/build/bin/lfi-clang" -dumpmachine)" "$host_arch-unknown-linux-musl"

for level in 0 3; do
    lfi-clang -O2 -Werror -flfi-level=$level -c main.c -o $level.o
    lfi-clang -O2 -Werror -flfi-level=$level -flfi-sandbox=none -c main.c -o baseline-$level.o
done
cmp 3.o default.o
cmp baseline-{0,3}.o

if [[ $arch == x86_64 ]]; then
    cmp {0,3}.o
    refuses -mspeculative-load-hardening "upper half of %rsp"
    exit
fi

expect_status 1 cmp {0,3}.o

# Only guards cost registers and features.
expect_status 0 lfi-clang -### -c main.c
expect_text stderr +reserve-x18
expect_status 0 lfi-clang -### -c main.c -flfi-sandbox=none
expect_equal "$(grep -c -e +reserve- -e '"-sve"' stderr)" 0

refuses -march=armv8.2-a+fp16+sve "cannot run SVE"
refuses -march=armv9-a+sve2-aes "cannot run SVE"
refuses -msve-vector-bits=256 "cannot run SVE"
refuses -mcpu=generic+sme "cannot run SME"
refuses -includearm_sve.h "cannot run SVE"
refuses -includearm_sme.h "cannot run SME"
refuses -fsanitize=null,shadow-call-stack "needs x18"
refuses -fsanitize=hwaddress "erase a pointer's tag"
refuses -fsanitize=memtag-stack "erase a pointer's tag"
refuses -fsanitize=kcfi "data among the code"
refuses -fptrauth-returns "erase a pointer's signature"
refuses -mabi=ilp32 "64-bit AAPCS"
refuses -mbig-endian "little-endian"
refuses -fcall-saved-x9 "across calls"
refuses -mspeculative-load-hardening "state in sp"

# A processor's other features stay, and those that the verifier refuses leave no trace.
for processor in -march=armv{8-a+nosve,8.9-a+rcpc3,9-a,9.5-a+lse128+memtag+rng} -march=native \
    -mcpu={cortex-a53,cortex-x925,a64fx,apple-m4,ampere1b,neoverse-{n1,v1,v2,v3}}; do
    lfi-clang "$processor" -E -dM main.c >macros
    expect_equal "$(grep -E 'FEATURE_(SVE|SME|MOPS|PAUTH|MEMORY_TAG|RNG|CSSC)' macros)" ""
    lfi-clang "$processor" -c -xc - <<<$'#include <arm_neon.h>\nint f(int32x4_t v) { return vaddvq_s32(v); }'
    lfi-clang -O3 -ffast-math "$processor" "$root/tests/toolchain/language.c"
done
expect_text macros __ARM_FEATURE_DOTPROD
