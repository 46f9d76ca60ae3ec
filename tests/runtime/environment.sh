#!/usr/bin/env bash
# What a guest starts with: its name, its variables and its auxiliary vector.
# shellcheck source=tests/runtime/runtime.inc
source "$(dirname "$0")/runtime.inc"

cat >show.c <<'END'
#include <stdio.h>
#include <sys/auxv.h>
int main(int count, char **arguments, char **variables) {
    printf("%s on %s with %d\n", arguments[0], (char *)getauxval(AT_PLATFORM), count);
    while (*variables)
        puts(*variables++);
}
END
lfi-clang show.c -o show
run=$root/build/bin/lfi-run

expect_equal "$(SECRET=1 lfi-run ./show)" "./show on $arch with 1"
expect_equal "$(lfi-run --argv0 'other name' show x)" "other name on $arch with 2"
expect_equal "$(env -i "$run" --inherit-env show)" "show on $arch with 1"
env -i A='1 2' AB=host C=host QEMU_STRACE=1 QEMU_CPU=host "$run" --env C=given --inherit-env \
    --env QEMU_CPU=given show 2>&1 | tail -n +2 | LC_ALL=C sort | paste -sd , >variables
expect_equal "$(cat variables)" 'A=1 2,AB=host,C=given,QEMU_CPU=given,QEMU_STRACE=1'
