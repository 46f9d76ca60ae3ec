#!/usr/bin/env bash
# Forged signal frames, races and hostile calls gain nothing. SEED= and STORM= vary and lengthen it.
# shellcheck source=tests/unix/unix.inc
source "$(dirname "$0")/unix.inc"
cases_guest guards "${wide_machine[@]}"
cp guards wide
run_guest_cases guards --processes 16 --threads 32 --memory 1G

# Two runs differ in the host's addresses, and in the registers of another process, and of the
# program that ran before in this one. No frame may show it.
[[ $arch != x86_64 ]] || cases_guest guards "${machine[@]}"
for program in guards wide; do
    for seed in 1 2; do
        lfi-run --dir . --env SEED=$seed wide be_secretive $program show_frames >frames$seed
    done
    expect_equal "$(grep -c frame frames1)" 9
    diff frames1 frames2 || fail "the frames of $program show something"
done

# A program that follows such a one starts with clean registers, whichever of them it can read.
if [[ $arch == x86_64 ]]; then
    # shellcheck source=tests/verifier/link.inc
    source "$root/tests/verifier/link.inc"
    variants=('WIDTH=16; MODES=0' "WIDTH=$vector_width; MODES=1")
else
    # shellcheck source=tests/runtime/arm64/link.inc
    source "$here/arm64/link.inc"
    variants=('SIMD=0; MODES=0' 'SIMD=1; MODES=1')
fi
for variant in "${variants[@]}"; do
    echo "$variant; TRAP=0" | cat - "$here/$arch_directory/registers.s" | link registers
    expect_status 0 lfi-run --dir . wide be_secretive registers
done
