#!/usr/bin/env bash
# Usage: compare.sh SEED
#        compare.sh --count N
#
# Compares the checksum that a Csmith program prints in a sandbox with the one it prints natively.
# The first form does so for one seed, and keeps its files in build/csmith/SEED. The second does so
# for N programs, in parallel, and keeps the files of those that fail.
#
# Each seed runs on each of ARCHES. On ARM64 it runs at each of CSMITH_LEVELS, or else at level 3
# and one other. One seed in CSMITH_GCC_EVERY, by default 16, also goes through lfi-gcc, and one
# in CSMITH_STORES_EVERY, by default 6, is also built in stores-only mode.
# shellcheck source=tests/common.sh
source "$(dirname "$0")/../common.sh"

source_flags=(-w -I/usr/include/csmith)
# Nearly every Csmith program either ends within milliseconds or runs for hours.
native_timeout=0.25
skipped=77

# check COMPILER ARGUMENT...: builds the program, which must print what is expected.
check() {
    echo "$*"
    "$@" -o sandboxed
    expect_status 0 lfi-run --sandbox stores --timeout 60s ./sandboxed
    expect_equal "$(<stdout)" "$(<expected)"
}

check_x86_64() {
    local seed=$1 optimisations=(-O0 -O1 -O2 -O3 -Os)
    local flags=("${optimisations[seed % 5]}")
    ((seed % 2 == 0)) || flags+=(-march=native)
    check x86_64-lfi-clang "${flags[@]}" "${source_flags[@]}" program.c
}

check_aarch64() {
    local seed=$1 optimisations=(-O0 -O1 -O2 -O3 -Os -Oz) level
    local extras=(-march=armv8-a -march=armv8.2-a+fp16+dotprod -mbranch-protection=standard
        -mcpu=neoverse-v2 -fomit-frame-pointer)
    local flags=("${optimisations[seed % 6]}" "${extras[seed % 5]}")
    echo "lfi-clang --target=aarch64-linux-musl ${flags[*]} -S"
    lfi-clang --target=aarch64-linux-musl "${flags[@]}" "${source_flags[@]}" -S program.c
    for level in ${CSMITH_LEVELS:-3 $((seed / 30 % 3))}; do
        check aarch64-lfi-clang -flfi-level="$level" program.s
    done
}

check_gcc() {
    local target=$1 seed=$2 every=${CSMITH_GCC_EVERY:-16} optimisations=(-O2 -O3 -Os -O1 -O0)
    ((seed % every == 0)) || return 0
    check "$target-lfi-gcc" "${optimisations[seed / every % 5]}" -g "${source_flags[@]}" program.c
}

check_stores_only() {
    local target=$1 seed=$2 optimisations=(-O2 -O3 -Os -O1 -O0)
    ((seed % ${CSMITH_STORES_EVERY:-6} == 0)) || return 0
    check "$target-lfi-clang" -flfi-sandbox=stores "${optimisations[seed % 5]}" "${source_flags[@]}" program.c
}

# Runs one seed, in a process of its own so that any failing command ends it.
compare() {
    local seed=$1 directory=$root/build/csmith/$1 status=0 target
    rm -rf "$directory"
    mkdir -p "$directory"
    cd "$directory"

    csmith --seed "$seed" --output program.c
    clang-19 -O0 -fuse-ld=lld "${source_flags[@]}" program.c -o native
    timeout "$native_timeout" ./native >expected || status=$?
    ((status != 124)) || skip "seed $seed does not finish quickly"
    ((status == 0)) || fail "the native build exited with status $status"
    expect_text expected "checksum = "

    for target in ${ARCHES:-${host_arch#aarch64} aarch64}; do
        "check_$target" "$seed"
        check_gcc "$target" "$seed"
        check_stores_only "$target" "$seed"
    done
}

# Tries seeds FIRST, FIRST + STRIDE and so on, until one is not skipped.
compare_first_quick() {
    local first=$1 stride=$2 seed status log
    for seed in $(seq "$first" "$stride" $((first + 20 * stride))); do
        status=0
        log=$("$0" "$seed" 2>&1) || status=$?
        if ((status != 0 && status != skipped)); then
            printf 'FAIL csmith seed %s; rerun it with: tests/csmith/compare.sh %s\n%s\n' \
                "$seed" "$seed" "$log"
            return
        fi
        rm -r "$root/build/csmith/$seed"
        ((status == skipped)) || { echo agreed && return; }
        echo skipped
    done
    echo "FAIL csmith: no seed from $first in steps of $stride finishes quickly"
}

compare_many() {
    local count=$1
    seq "$count" | xargs -P "$(nproc)" -I {} "$0" --first-quick {} "$count" | awk -v count="$count" '
        $0 == "agreed" { agreed++; next }
        $0 == "skipped" { skipped++; next }
        { print; fflush() }
        END {
            printf "%s csmith: %d of %d programs agree with native (%d slow seeds replaced)\n",
                agreed == count ? "ok  " : "FAIL", agreed, count, skipped
            exit agreed != count
        }'
}

case $* in
--count\ [1-9]*) compare_many "$2" ;;
--first-quick\ *) compare_first_quick "$2" "$3" ;;
[0-9]*) compare "$1" ;;
*) echo "usage: $0 SEED | --count N" >&2 && exit 2 ;;
esac
