#!/usr/bin/env bash
# --perf-map names a guest's functions for perf.
# shellcheck source=tests/runtime/runtime.inc
source "$(dirname "$0")/runtime.inc"

cat >busy.c <<'END'
static volatile long counter;
void spin(long count) __asm__("_ZN4work4spinEl");
__attribute__((noinline)) void spin(long count) {
    while (counter < count)
        counter++;
}
__attribute__((noinline)) void odd(void) { counter = 0; }
int main(int count, char **arguments) {
    odd();
    spin(count > 1 ? 100000000 : 1);
    return counter == 0;
}
END
lfi-clang -O0 busy.c -o busy
llvm-objcopy-19 --redefine-sym $'odd=odd\n0 1 forged\e[2J' busy

# A link that lies in wait at the map's name is replaced, not followed.
echo kept >victim
(echo "$BASHPID" >pid && ln -sf "$PWD/victim" "/tmp/perf-$BASHPID.map" &&
    exec lfi-run --slot-zero --perf-map busy) 2>stderr
mv "/tmp/perf-$(cat pid).map" map
expect_equal "$(cat victim) $(stat -c '%F %a' map)" 'kept regular file 600'
read -r address size _ < <(llvm-nm-19 --print-size busy | grep 4work4spin)
expect_text map "$(printf '%x %x work::spin(long)' "0x$address" "0x$size")"
expect_text map ' odd\n0 1 forged\u{1b}[2J'

if emulated; then
    expect_text stderr "perf will see only QEMU's own code"
    exit
fi
record=(perf record --quiet --no-buildid --event cpu-clock:u --freq 5000 --output samples)
"${record[@]}" true || skip "perf cannot record here"
# profile LFI_RUN_OPTION...
profile() {
    "${record[@]}" -g lfi-run "$@" busy long
    perf report --input samples --stdio --no-children --call-graph none --sort symbol --quiet >top
    perf script --input samples --fields pid,ip,sym >stacks
    rm "/tmp/perf-$(awk '{ print $1; exit }' stacks).map"
}
profile --perf-map
expect_text top 'work::spin(long)'
profile --perf-map --slot-zero
grep -A 1 -F 'work::spin(long)' stacks >callers
expect_text callers ' main'
