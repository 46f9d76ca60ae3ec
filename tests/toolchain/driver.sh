#!/usr/bin/env bash
# lfi-clang takes the usual ways of calling a compiler, and says when it cannot.
# shellcheck source=tests/common.sh
source "$(dirname "$0")/../common.sh"

mkdir 'dir ü' tmp
export TMPDIR=$PWD/tmp
echo 'static volatile int value = 42, *volatile at = &value; int answer(void) { return *at; }' >'dir ü/answer.c'
echo 'int answer(void); int main(void) { return answer(); }' >main.c

expect_status 0 lfi-clang -Wall -Werror -c -MD 'dir ü/answer.c'
expect_equal "$(cat stderr)" ""
expect_text answer.d answer.c
llvm-ar-19 rc libanswer.a answer.o
lfi-clang -S main.c
lfi-clang -O2 -Werror -c main.s
lfi-clang main.s -L. -lanswer -lm -lpthread
expect_status 42 lfi-run a.out
lfi-clang -r answer.o -x c - -o partial.o <main.c
lfi-clang --target="$arch-linux-musl" partial.o -o first
expect_status 42 lfi-run first

# The same bytes come from another directory, with another TMPDIR.
echo '.data; .long __LINE__' >data.S
mkdir elsewhere && cp -r main.c data.S 'dir ü' elsewhere
for flag in -gz -flto=thin; do
    for directory in . elsewhere; do
        (cd $directory && TMPDIR=$PWD lfi-clang -g -O2 $flag -ffile-prefix-map="$PWD"=. main.c data.S 'dir ü/answer.c')
    done
    cmp a.out elsewhere/a.out
    expect_status 42 lfi-run a.out
done

# One source takes a shorter way through the driver than two, to the same object.
for flags in -O2 "-g -ffile-prefix-map=$PWD=/source" "-g1 -O1 -flfi-level=1"; do
    read -ra flags <<<"$flags"
    lfi-clang "${flags[@]}" -c main.c 'dir ü/answer.c'
    lfi-clang "${flags[@]}" -c 'dir ü/answer.c' -o alone.o
    cmp answer.o alone.o
done

echo 'enum { STATUS = 5 };' >status.h
lfi-clang -x c-header status.h -o status.pch
echo 'int main(void) { char bytes[64]; __asm__("" :: "r"(bytes)); return STATUS; }' >status.c
expect_status 0 lfi-clang -Werror -include-pch status.pch -pipe -save-temps -pthread -fPIC -pie -rdynamic \
    -fstack-protector-all -g -gsplit-dwarf status.c
expect_status 5 lfi-run a.out
expect_text status.s __stack_chk_fail
expect_equal "$(ls -A tmp)" ""

# What build systems ask.
expect_text <(lfi-clang --version) "clang version 19"
expect_text <(lfi-clang -Wl,--version) "compatible with GNU linkers"
expect_text <("$(lfi-clang -print-prog-name=ld)" -v) "compatible with GNU linkers"
expect_text <("$(lfi-clang -print-prog-name=nm)" answer.o) "T answer"
expect_text <(lfi-clang -print-search-dirs) "lib/lfi/$arch/full/usr/lib"
[[ -f $(lfi-clang -print-file-name=libc.a) && -f $(lfi-clang -print-libgcc-file-name) ]] || fail "no library"

lfi-clang -flfi-sandbox=none main.c 'dir ü/answer.c' -o baseline
expect_status 42 run_native ./baseline
expect_status 126 lfi-run baseline
lfi-clang -flfi-sandbox=none -c 'dir ü/answer.c' -o unguarded.o

# A command line this long can only go from tool to tool in a file.
seq -f '-L/no/such/directory/%0200g' 12000 >padding
expect_status 1 lfi-clang @padding main.c unguarded.o -o 'dir ü/long'
expect_text stderr "in answer+"

lfi-clang -Wl,-z,relro,-z,now -fsanitize=undefined -fsanitize-trap=all main.c 'dir ü/answer.c' -o hardened
expect_status 42 lfi-run hardened

echo 'extern char etext, edata, end; int main(void) { return (&etext < &edata) + (&edata < &end); }' >ends.c
lfi-clang ends.c -o ends
expect_status 2 lfi-run ends
