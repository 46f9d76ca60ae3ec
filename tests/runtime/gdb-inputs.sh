#!/usr/bin/env bash
# --gdb warns that it does not confine, and makes no command of a path, an argument or a section.
# shellcheck source=tests/runtime/runtime.inc
source "$(dirname "$0")/runtime.inc"
command -v "gdb$(! emulated || echo -multiarch)" >/dev/null || skip "gdb is not installed"

cat >main.c <<'END'
#include <stdio.h>
int main(int count, char **arguments) {
    for (int i = 1; i < count; i++)
        printf("<%s>", arguments[i]);
}
END
lfi-clang main.c -o plain
printf '\4script\nopen("injected", "w")\n\0' >script
llvm-objcopy-19 --add-section .debug_gdb_scripts=script plain scripted
# shellcheck disable=SC2016 # no shell may expand these
words=('`>injected`' '$(>injected)' $'a\nshell >injected' "'\";>injected" "\\" '*' '')
expect_status 0 lfi-run --gdb -nx -batch -iex 'set auto-load safe-path /' -ex run scripted "${words[@]}"
expect_text stderr 'does not confine the program'
[[ $(cat stdout) == *"$(printf '<%s>' "${words[@]}")"* ]] || fail "changed arguments: $(cat stdout)"

# shellcheck disable=SC2016
for name in $'a\nshell touch injected' 'a`true`' 'a|true'; do
    cp plain "$name" && ln -sf "$name" innocent
    expect_status 125 lfi-run --gdb -nx -batch -ex run innocent
    expect_text stderr 'the path may have no control character'
done
if emulated; then
    mkdir $'a\nb'
    TMPDIR=$PWD/$'a\nb' expect_status 1 lfi-run --gdb -nx -batch -ex run plain
    expect_text stderr 'A path has a newline'
fi
[[ ! -e injected ]] || fail "gdb ran a command"

# gdb never sees a file that fails verification.
lfi-clang -flfi-sandbox=none main.c -o unguarded
expect_status 126 lfi-run --gdb -nx -batch -ex 'echo started' unguarded
expect_no_text stdout started

# A copy of lfi-run takes nothing from the directory above it.
mkdir copy && cp "$root/build/bin/lfi-run" copy
expect_status 125 copy/lfi-run --gdb -nx -batch plain
expect_text stderr 'not in the bin directory'
