#!/usr/bin/env bash
# Diagnostics, exit status and the files left behind are Clang's.
# shellcheck source=tests/common.sh
source "$(dirname "$0")/../common.sh"

echo 'int main(void) { int unused; }' >warning.c
echo 'int main(void) { return missing; }' >error.c
printf 'int main(void) {\n    __asm__("nop\\n nonsense 1");\n}\n' >inline.c
mkdir tmp
export TMPDIR=$PWD/tmp

# outcome COMMAND...: its status, messages and new files.
outcome() {
    rm -rf out && mkdir out && touch out/stale.o
    (cd out && "$@" 2>&1 </dev/null) && echo "status 0" || echo "status $?"
    ls out
    cat out/*.d 2>/dev/null || true
}
# like_clang ARGUMENT...
like_clang() {
    outcome clang-19 --target="$arch-linux-musl" "$@" >expected
    outcome lfi-clang "$@" >actual
    diff expected actual || fail "lfi-clang differs from Clang for: $*"
}
like_clang -c -Wall -MD ../warning.c
like_clang -c -MMD -MP ../warning.c -o "a \$b.x.obj"
like_clang -c -MD -MT target -MF other.d ../warning.c -o stale.o
like_clang -c -Wall -Werror -MD ../warning.c -o stale.o
like_clang -c ../error.c ../warning.c
like_clang -c -MD ../inline.c -o stale.o
like_clang -c ../absent.c
like_clang -c ../warning.c -fno-such-flag
like_clang -c ../warning.c -lm -L. -rdynamic -Werror=unused-command-line-argument
like_clang -c ../warning.c -g -gsplit-dwarf -fstack-usage -o named.o
like_clang -c ../warning.c -o -shared
like_clang -E ../error.c -P
like_clang

# Clang adds a line of its own here, since the assembler is another program.
expect_status 1 lfi-clang inline.c
expect_text stderr "inline.c:2:19: error: "
mkdir twin && cp warning.c twin/inline.c
expect_status 1 lfi-clang inline.c twin/inline.c
expect_equal "$(grep -c twin stderr)" 0
expect_status 1 lfi-clang -c -xc - <inline.c
expect_text stderr "<stdin> (as assembly):"

expect_status 1 lfi-clang -c warning.c -o absent/warning.o
expect_text stderr "unable to open output file 'absent/warning.o'"

# What only a sandbox refuses is named by its source too.
[[ $arch == x86_64 ]] && forbidden='wrgsbase %rax' || forbidden='ptrue p0.b'
echo "int main(void) { __asm__(\"$forbidden\"); }" >forbidden.c
for flag in -c -O0; do
    expect_status 1 lfi-clang $flag forbidden.c
    expect_text stderr forbidden.c
    expect_equal "$(grep -c "$TMPDIR" stderr)" 0
done
expect_equal "$(ls -A tmp)" ""

# An interrupted build leaves nothing. Clang waits at the pipe, with one object already made.
echo '#include "pipe.h"' >waits.c
set -m
for signal in INT TERM; do
    # A new pipe, since the last Clang may not yet have closed its own.
    rm -f pipe.h && mkfifo pipe.h
    lfi-clang warning.c waits.c -o interrupted &
    exec 3>pipe.h
    [[ -n $(ls -A tmp) ]] || fail "there was nothing to tidy"
    kill -$signal -- -$!
    expect_status $((128 + $(kill -l $signal))) wait $!
    exec 3>&-
    expect_equal "$(ls -A tmp)" ""
done
