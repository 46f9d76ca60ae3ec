#!/usr/bin/env bash
# What -flfi-library exports and imports, and what it refuses.
# shellcheck source=tests/common.sh
source "$(dirname "$0")/../common.sh"

# links EXPORTS IMPORTS ARGUMENT...: the link is silent, and gives x.lfi those lists.
links() {
    expect_status 0 lfi-clang -flfi-library "${@:3}" -o x.lfi
    expect_equal "$(cat stdout stderr)" ''
    expect_equal "$(table exports) / $(table imports)" "$1 / $2"
}
table() {
    python3 "$root/tests/toolchain/library_table.py" x.lfi "$1"
}
# refuses MESSAGE ARGUMENT...
refuses() {
    expect_status 1 lfi-clang "${@:2}" -o refused
    expect_text stderr "$1"
    [[ ! -e refused ]] || fail "a failed link left its output"
}

cat >own.c <<'END'
#include <lfi_guest.h>
LFI_IMPORT int used(void);
LFI_IMPORT int only_in_dead_code(void);
LFI_IMPORT int doubled(void);
int taken(void), puts(const char *);
int Variable = 1;
_Thread_local int per_thread;
__attribute__((visibility("hidden"))) int hidden(void) { return only_in_dead_code(); }
__attribute__((weak)) int été(void) { return per_thread + puts(""); }
LFI_EXPORT int marked(void) { return used() + taken() + doubled(); }
END
echo 'int taken(void) { return 1; } int doubled(void) { return 2; }' >taken.c
echo 'int flagged(void); int spare(void) { return flagged(); }' >spare.c
echo '{ global: t*; local: *; };' >versions

for lto in -flto -flto=thin -fno-lto; do
    expect_status 0 lfi-clang -Werror -flfi-library -flfi-import=x -O2 -ffunction-sections $lto -c {own,taken,spare}.c
    llvm-ar-19 rcs 'lib parts.a' taken.o spare.o
    parts=(own.o 'lib parts.a')
    links 'Variable doubled free malloc marked taken été' used "${parts[@]}" -flfi-import=flagged
    links 'free hidden malloc spare strlen taken' 'flagged only_in_dead_code' "${parts[@]}" -s \
        -Wl,--version-script=versions -flfi-export=hidden,spare -flfi-export=strlen -flfi-import=flagged
    refuses 'cannot import taken: ' -flfi-library "${parts[@]}" -flfi-import=taken
done
expect_text stderr 'lib parts.a(taken.o) defines it'
expect_equal "$(table reseed)" no

links 'doubled free malloc spare taken' flagged -Wl,--whole-archive 'lib parts.a' -Wl,--no-whole-archive \
    -flfi-import=flagged,unused
links 'free malloc taken' '' 'lib parts.a' -flfi-export=taken -Wl,--exclude-libs,ALL
links 'free malloc marked' used -fvisibility=hidden -ffunction-sections own.c taken.c \
    -Wl,--no-gc-sections,--dependency-file=rule,-Map=map
expect_text map only_in_dead_code
! grep -F stubs rule || fail "the dependencies name a temporary file"
expect_status 0 lfi-clang -flfi-library 'lib parts.a' -o x.lfi
expect_text stderr 'warning: the library exports only malloc and free'

# Only a member that the link takes can make an import of the C library's function.
echo 'long time(long *); long now(void) { return time(0); }' >now.c
echo 'LFI_IMPORT long time(long *); long host_now(void) { return time(0); }' >host_now.c
for lto in -flto -fno-lto; do
    lfi-clang -include lfi_guest.h $lto -c now.c host_now.c
    llvm-ar-19 rcs clock.a host_now.o
    links 'free malloc now' '' now.o clock.a
    links 'free malloc now' '' now.o -Wl,--start-lib host_now.o -Wl,--end-lib
    links 'free host_now malloc now' time host_now.o now.o clock.a
    links 'free host_now malloc now' time now.o host_now.o
    links 'free host_now malloc now' time now.o clock.a -flfi-export=host_now
done

refuses 'undefined symbol: flagged' -flfi-library spare.o
expect_text stderr LFI_IMPORT
refuses 'undefined symbol: absent' -flfi-library taken.o -flfi-export=absent
refuses 'needs a link with -flfi-library' "${parts[@]}" -Wl,--defsym=main=marked
refuses 'cannot export per_thread: it is thread-local' -flfi-library "${parts[@]}" -flfi-export=per_thread
refuses "'a\"b' is not the name of a symbol" -flfi-library taken.o -flfi-import='a"b'
refuses 'need -flfi-library' taken.o -flfi-export=taken
for flag in -shared -r -flfi-sandbox=none; do
    refuses "-flfi-library cannot be used with $flag" -flfi-library taken.o $flag
done
echo 'LFI_IMPORT int variable;' >variable.c
refuses 'only applies to functions' -include lfi_guest.h -c variable.c
echo 'void lfi_reseed(unsigned long, unsigned long) {}' >mangled.cc
refuses 'lfi_reseed has C++ linkage' -flfi-library mangled.cc
