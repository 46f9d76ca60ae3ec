#!/usr/bin/env bash
# No register carries a value across a transition, whichever classes of state a module touches.
# shellcheck source=tests/embedding/embedding.inc
source "$(dirname "$0")/embedding.inc"
cases_host registers "$embedding/$arch_directory/"{state.c,dirty.s}

# These are named in puppet.s.
states=(0 VECTOR CONTROL "VECTOR|CONTROL")
if [[ $arch == x86_64 ]]; then
    states=(0 X87 "X87|X87_MODES" "X87|X87_RAW" MMX MXCSR DIRECTION)
    all="X87|X87_MODES|X87_RAW|MXCSR|DIRECTION"
    grep -qw avx /proc/cpuinfo && states+=(YMM "$all|YMM")
    grep -qw avx512bw /proc/cpuinfo && states+=(ZMM HIGH_XMM MASKS "$all|ZMM|MASKS")
fi
for state in "${states[@]}"; do
    echo "state: $state"
    puppet "$state"
    run_cases registers
    run_cases_quickly registers
done
