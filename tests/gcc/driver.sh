#!/usr/bin/env bash
# lfi-gcc builds against the guest's libraries alone, and says what it cannot do.
# shellcheck source=tests/common.sh
source "$(dirname "$0")/../common.sh"

mkdir 'dir ü' tmp
export TMPDIR=$PWD/tmp
printf '#include <limits.h>\n#include <stdio.h>\n#include <stdatomic.h>\n' >main.c
printf 'int answer(void);\nint main(void) {\n    return answer();\n}\n' >>main.c
echo 'int café = 42, *volatile 所; int answer(void) { return 所 = &café, *所; }' >'dir ü/answer.c'

expect_status 0 lfi-gcc -Wall -Wextra -Werror -O2 -g -MD -c main.c
expect_equal "$(cat stderr)" ""
expect_text main.d "lfi/$arch/full/usr/include/stdio.h"
! grep ' /usr/include\|linux-gnu/include' main.d || fail "a header of the host's was read"
expect_equal "$(llvm-addr2line-19 -s -e main.o 0)" main.c:6

# Its objects mix with Clang's, and a shared library is an archive as it is there.
lfi-gcc -shared -fPIC 'dir ü/answer.c' -o libanswer.so
lfi-clang main.o -L. -lanswer -o mixed
expect_status 42 lfi-run mixed
lfi-gcc -r main.o -o partial.o
lfi-gcc -g partial.o 'dir ü/answer.c' -lm -pthread -fuse-ld=bfd -Wl,--trace -o first >inputs 2>stderr
! grep '^/usr/\|^/lib' inputs || fail "a library of the host's was linked"
lfi-gcc -g partial.o 'dir ü/answer.c' -lm -pthread -o second
cmp first second
expect_status 42 lfi-run first
expect_status 1 lfi-gcc main.o -lgomp
expect_text stderr "unable to find library -lgomp"
[[ $(lfi-gcc -print-file-name=libc.a) == */lfi/$arch/full/*/libc.a ]] || fail "libc.a is not the guest's"
expect_equal "$(ls -A tmp)" ""

# Only code from lfi-gcc is known to keep to the calling convention, which frees registers for guards.
echo 'long call(long (*f)(long, long), long *p) { return f(p[2], p[3]) + 1; }' >call.c
echo 'void set(long *p, long v, long i) { p[3] = v; p[i] = v; }' >>call.c
lfi-gcc -O2 -g -fno-strict-aliasing -fno-omit-frame-pointer -fwrapv -S call.c -o known.s
sed s/.GCC.command.line/.unknown/ known.s >unknown.s
for name in known unknown; do
    lfi-rewrite --arch "$arch" $name.s | wc -l >$name.lines
done
(($(<known.lines) < $(<unknown.lines))) || fail "lfi-gcc's code has the slow guards"

register=$([[ $arch == x86_64 ]] && echo r11 || echo x9)
cat >global.c <<EOF
register long total __asm__("$register");
__attribute__((noipa)) long get(void) { return total; }
__attribute__((noipa)) long add(long *p, long i) { p[3] = p[i] = i; total += i; return get() + p[7]; }
int main(void) { static long values[8]; total = 40; return add(values, 2); }
EOF
lfi-gcc -O2 -Werror "-ffixed-$register" global.c -o global
expect_status 42 lfi-run global

# refuses REASON COMMAND...
refuses() {
    expect_status 1 "${@:2}"
    expect_text stderr "$1"
}
refuses "use lfi-clang" lfi-gcc -flto -c call.c
lfi-gcc -flto -fno-lto main.c 'dir ü/answer.c'
refuses "-fcall-saved-r11 is not supported" lfi-gcc -fcall-saved-r11 -c call.c
echo 'void use(int (*)(void)); void f(int x) { int get(void) { return x; } use(get); }' >nested.c
refuses "trampoline" lfi-gcc -c nested.c
forbidden=$([[ $arch == x86_64 ]] && echo sysenter || echo eret)
printf 'void f(void) {\n    __asm__("%s");\n}\n' "$forbidden" >inline.c
refuses "inline.c:2: in f" lfi-gcc -c inline.c
lfi-gcc -flfi-sandbox=none -c 'dir ü/answer.c' -o unguarded.o
refuses "unguarded.o" lfi-gcc main.o unguarded.o
