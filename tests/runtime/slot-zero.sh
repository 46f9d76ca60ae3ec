#!/usr/bin/env bash
# At address zero, and with perf's copy of its text, a guest is confined as it is anywhere else.
# shellcheck source=tests/runtime/runtime.inc
source "$(dirname "$0")/runtime.inc"
guest memory
guest calls
guest traps

run() {
    local status=0
    lfi-run "$option" "$@" &
    wait $! || status=$?
    rm -f "/tmp/perf-$!.map"
    return $status
}
for option in --slot-zero --perf-map; do
    mkdir "./$option" && cd "./$option" && cp ../{memory,calls,traps} .
    run --dir . memory rules
    run --dir . --memory 256M calls
    expect_status 139 run traps null_store
    expect_text stderr 'null pointer access to 0x8'
    expect_status 139 run traps text_store
    expect_status 139 run traps data_call
    cd ..
done

cat >where.c <<'END'
#include <stdio.h>
int main(void) { printf("%lu\n", (unsigned long)__builtin_return_address(0) >> 32); }
END
lfi-clang where.c -o where
[[ $(lfi-run where) != 0 ]] || fail "slot zero is the default"
expect_equal "$(lfi-run --slot-zero where)" 0
# Only root may map the lowest pages.
((EUID != 0)) || expect_equal "$(setpriv --bounding-set=-sys_rawio lfi-run --slot-zero where)" 0
