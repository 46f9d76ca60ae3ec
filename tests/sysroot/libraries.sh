#!/usr/bin/env bash
# Every member of every library that we ship verifies, and so does every start-up file.
# shellcheck source=tests/common.sh
source "$(dirname "$0")/../common.sh"

echo 'int main(void) { return 0; }' >main.c
lfi-clang -c main.c
lfi-clang -c -x assembler -o dynamic.o - <<<'.data; .globl _DYNAMIC; _DYNAMIC: .quad 0'

for sysroot in "$root/build/lib/lfi/$arch"/full*; do
    denied=()
    [[ $sysroot != *-lse ]] || denied=(--deny exclusives)
    mapfile -t files < <(find "$sysroot" -type f -name '*.[ao]' -not -name '*crt1.o')
    # Each of these defines _start.
    for start in "$sysroot"/usr/lib/*crt1.o; do
        lfi-clang -nostdlib "$start" main.o dynamic.o -o everything \
            -Wl,--no-gc-sections,--whole-archive "${files[@]}"
        expect_status 0 lfi-verify "${denied[@]}" everything
    done
    llvm-nm-19 everything >symbols
    for name in getaddrinfo __multc3 _Unwind_Backtrace __cxa_demangle _ZNSt3__16locale7classicEv; do
        grep -q " T $name$" symbols || fail "$sysroot lacks $name"
    done
done
