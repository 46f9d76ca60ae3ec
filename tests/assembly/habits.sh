#!/usr/bin/env bash
# Hand-written assembly computes the same with guards, however it is spelt and however it was saved.
# shellcheck source=tests/common.sh
source "$(dirname "$0")/../common.sh"

here=$root/tests/assembly
lfi-clang -O2 -c "$here/checks.c"
agrees_with_baseline "$here/checks.c" "$here/$arch_directory/habits.S"
case $arch in
x86_64) expect_equal "$(<actual)" "e a 8 8 2200000118 2a 3 7 " ;;
aarch64) expect_equal "$(<actual)" "e a 5 2200000028 1200000034 7 " ;;
esac

lfi-clang -E -P "$here/$arch_directory/habits.S" -o plain.s
{ printf '\xef\xbb\xbf/* caf\xe9 */' && sed 's/$/\r/' plain.s; } >'from Windows.s'
lfi-clang -g checks.o 'from Windows.s' -o windows
expect_equal "$(lfi-run windows)" "$(<expected)"

# lfi-rewrite reads all that lfi-clang does.
lfi-rewrite --arch "$arch" plain.s -o rewritten.s
expect_text rewritten.s .rodata

# Errors and line tables count the lines of the source, not of its expansion.
mkdir include
printf '.macro twice what\n\\what\n\\what\n.endm\n' >include/macros.inc
printf '.include "macros.inc"\n.rept 3\nnop\n.endr\n.globl f\nf: twice nop\n.ifdef BAD\nBAD\n.endif\n' >lines.S
lfi-clang -g -Iinclude -c lines.S
address=$(llvm-nm-19 lines.o | awk '$3 == "f" { print $1 }')
expect_equal "$(llvm-addr2line-19 -s -e lines.o 0 "$address" | xargs)" "lines.S:3 lines.S:6"
forbidden=$([[ $arch == x86_64 ]] && echo sysenter || echo eret)
sed -i "s/^BAD$/$forbidden/" lines.S
expect_status 1 lfi-clang -Iinclude -Wa,--defsym,BAD=1 -c lines.S
expect_text stderr "lines.S:8: in f: $forbidden: "
sed -i "s/^$forbidden$/misspelt/" lines.S
expect_status 1 lfi-clang -Iinclude -Wa,--defsym,BAD=1 -c lines.S
expect_text stderr "lines.S:8:"
