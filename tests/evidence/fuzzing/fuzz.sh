#!/usr/bin/env bash
# Usage: [SEED=N] [TARGETS='NAME...'] fuzz.sh guided|blind DIRECTORY THOUSANDTHS
#
# Runs the targets from the fuzzers in DIRECTORY, each for that share of its usual number of inputs.
# shellcheck source=tests/common.sh
source "$(dirname "$0")/../../common.sh"

mode=$1 directory=$2 share=$3
seeds=$directory/../seeds
# Each target's usual number of inputs, and their greatest length.
declare -A sizes=([file]='500000 8192' [loader]='100000 8192' [lines]='500000 1024'
    [text-x86_64]='500000 256' [text-arm64]='300000 128'
    [assembly-x86_64]='150000 1024' [assembly-arm64]='80000 1024')

fuzz() {
    local target=$1 runs longest accepted refused coverage=
    local fuzzer=$directory/rust-fuzzer corpus=$directory/corpus/$target log=$directory/$target.log
    local inputs=$seeds/$target
    read -r runs longest <<<"${sizes[$target]}"
    runs=$((runs * share / 1000))
    local options=(-seed="${SEED:-1}" -runs="$runs" -max_len="$longest" -timeout=120 -reload=0
        -malloc_limit_mb=256 -artifact_prefix="$directory/$target-")
    if [[ $target == loader ]]; then
        fuzzer=$directory/loader-fuzzer inputs=$seeds/file
    fi
    # Values that are compared may be addresses, which would make the run differ each time.
    [[ $mode == guided ]] || options+=(-entropic=0 -use_cmp=0 -use_memmem=0 -reduce_inputs=0)

    rm -rf "$corpus"
    mkdir -p "$corpus"
    if ! RUST_BACKTRACE=0 FUZZ_TARGET=$target "$fuzzer" "${options[@]}" "$corpus" \
        -seed_inputs="$(printf '%s,' "$inputs"/*)" >"$log" 2>&1; then
        grep -a -m 1 -A 30 'panicked\|ERROR\|failed:\|runtime error' "$log" | cut -c -300 || true
        fail "to reproduce: FUZZ_TARGET=$target $fuzzer $(sed -n 's/.*Test unit written to //p' "$log")"
    fi
    read -r _ accepted refused < <(grep '^verdicts:' "$log")
    [[ $mode == blind ]] || coverage=$(sed -n 's/.*DONE *cov: \([0-9]*\).*/\1/p' "$log")
    echo "$target: $((accepted + refused)) inputs, $accepted accepted${coverage:+, $coverage edges}, failures: 0"
    ((accepted > 1000 && refused > 1000)) || fail "$target reached too little"
    [[ $mode == blind ]] || ((${coverage:-0} > 300)) || fail "$target has no coverage to go by"
}

for target in ${TARGETS:-file loader lines text-x86_64 text-arm64 assembly-x86_64 assembly-arm64}; do
    fuzz "$target"
done
