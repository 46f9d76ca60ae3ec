#!/usr/bin/env bash
# The code that -flfi-library adds: start-up, stubs, unwinding and reseeding.
# shellcheck source=tests/common.sh
source "$(dirname "$0")/../common.sh"

host_cc_with_liblfi -Wall -Wextra -Werror "$root/tests/toolchain/library-host.c" -o host

cat >calls.c <<'END'
#include <lfi_guest.h>
#include <stdio.h>
#include <unistd.h>
typedef long nine(long, long, long, long, long, long, long, long, long);
LFI_IMPORT nine digits;
LFI_IMPORT void refuse(void);
nine *volatile pointer = digits;
__attribute__((constructor(101))) static void start(void) { printf("started "); }
long direct(void) { return digits(1, 2, 3, 4, 5, 6, 7, 8, 9); }
long indirect(void) { return pointer(9, 8, 7, 6, 5, 4, 3, 2, 1); }
long called_back(nine *callback) { return callback(1, 0, 2, 0, 3, 0, 4, 0, 5); }
long replaced(void) { return getpid(); }
long refused(void) { refuse(); return 1; }
int main(void) { return puts("main ran"); }
END
for compiler in lfi-clang 'lfi-clang -flto' lfi-gcc; do
    $compiler --target="$arch-linux-musl" -Wall -Werror -O2 -flfi-library -flfi-import=getpid calls.c -o calls.lfi
    expect_status 1 run_native ./host calls.lfi refused
    expect_equal "$(grep -oE '\b(refused?|__lfi_\w+|_start)\b' stderr | uniq | xargs)" 'refused refuse refused __lfi_call'
    llvm-strip-19 calls.lfi
    expect_equal "$(run_native ./host calls.lfi direct indirect called_back replaced | xargs)" \
        'started 123456789 987654321 102030405 42'
done

cat >exceptions.cc <<'END'
#include <lfi_guest.h>
#include <stdexcept>
LFI_IMPORT int getpid();
static int constructed = getpid();
extern "C" long uncaught() { throw std::runtime_error("thrown"); }
extern "C" long caught() {
    try { return uncaught(); } catch (const std::exception &) { return constructed; }
}
END
lfi-clang++ -O1 -flfi-library exceptions.cc -o exceptions.lfi
expect_status 1 run_native ./host exceptions.lfi caught caught uncaught
expect_equal "$(xargs <stdout)" '42 42'
expect_text stderr 'uncaught exception of type std::runtime_error: thrown'

cat >seeds.c <<'END'
#include <lfi_guest.h>
static long seeds[2];
#ifdef HOOK
void lfi_reseed(uint64_t first, uint64_t second) { seeds[0] = first, seeds[1] = second; }
#endif
// A canary has a zero byte there.
LFI_EXPORT long first(void) { return seeds[0] & ~0xff00L; }
LFI_EXPORT long second(void) { return seeds[1] & ~0xff00L; }
LFI_EXPORT long canary(void) {
    long value = 0;
#if __SSP_ALL__ && __x86_64__
    __asm__("movq %%fs:40, %0" : "=r"(value));
#elif __SSP_ALL__
    extern long __stack_chk_guard;
    value = __stack_chk_guard;
#endif
    return value;
}
END
# has_distinct_values COUNT FLAG...: among those of a sandbox, and of two made from its snapshot.
has_distinct_values() {
    lfi-clang -O2 -flfi-library -fvisibility=hidden "${@:2}" seeds.c -o seeds.lfi
    run_native ./host seeds.lfi canary snapshot fresh first second canary fresh first second canary >values
    expect_equal "$(grep -vx 0 values | sort -u | wc -l)" "$1"
}
has_distinct_values 3 -fstack-protector-all
has_distinct_values 4 -DHOOK -flto
has_distinct_values 7 -DHOOK -fstack-protector-all
