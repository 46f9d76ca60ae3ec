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

for level in 0 2 3; do
    cases_guest storm "${machine[@]}" -flfi-level=$level
    CASES='a_storm a_storm_of_forks a_storm_over_calls_shows_nothing_of_the_host' \
        each_case "${interruptible_lfi_run[@]}" --env "STORM=${STORM-}" \
        --env "EMULATED=${EMULATED-}" storm
done
