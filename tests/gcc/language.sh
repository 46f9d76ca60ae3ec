#!/usr/bin/env bash
# C from GCC means the same with guards, whatever flags shape the code.
# shellcheck source=tests/common.sh
source "$(dirname "$0")/../common.sh"

# agrees SOURCE FLAG...
agrees() {
    lfi-gcc -flfi-sandbox=none "$@" -o baseline
    run_native ./baseline >expected
    [[ -s expected ]] || fail "the baseline printed nothing"
    lfi-gcc "$@" -o sandboxed
    lfi-run sandboxed | diff expected - || fail "guards changed the output of: $*"
}

source=$root/tests/toolchain/language.c
agrees "$source" -O0
agrees "$source" -Os -g3 -pipe -fPIC -fstack-protector-all -fstack-clash-protection
case $arch in
x86_64) agrees "$source" -O3 -march=native -fcf-protection ;;
aarch64) agrees "$source" -O3 -mcpu=neoverse-n2 -mbranch-protection=standard ;;
esac
agrees "$root/tests/gcc/extensions.c" -O2
