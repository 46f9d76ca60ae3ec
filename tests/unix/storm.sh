#!/usr/bin/env bash
# Switches, forks and storms of signals change no register and no result. STORM=100 is a long run.
# shellcheck source=tests/unix/unix.inc
source "$(dirname "$0")/unix.inc"
mkdir linux
lfi-clang -O2 "$unix/guests/plain.c" -o plain
lfi-clang -O2 "$unix/guests/plain.c" -o linux/plain -flfi-sandbox=none
check_against_linux storm "${wide_machine[@]}"
cases_guest storm "${wide_machine[@]}"
run_guest_cases storm

if [[ $arch == x86_64 ]]; then
    cases_guest storm "${machine[@]}"
    run_guest_cases storm
    exit
fi

# QEMU takes a signal only between the blocks that it translates, so never inside a guard.
runner=(lfi-run)
! emulated || runner=("${emulator[@]}" -one-insn-per-tb "$root/build/lib/lfi/$arch/lfi-run")
for level in 0 2 3; do
    cases_guest storm "${machine[@]}" -flfi-level=$level
    CASES='a_storm a_storm_of_forks' each_case "${runner[@]}" --env "STORM=${STORM-}" \
        --env "EMULATED=${EMULATED-}" storm
done
