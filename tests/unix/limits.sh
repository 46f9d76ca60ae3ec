#!/usr/bin/env bash
# Limits hold for all processes together, and a timeout ends them all.
# shellcheck source=tests/unix/unix.inc
source "$(dirname "$0")/unix.inc"
limits=(--processes 24 --threads 48 --memory 512M)
cases_guest limits
run_guest_cases limits "${limits[@]}"

make_fifos
mkfifo input
for role in fork_for_ever hand_on_for_ever spin_on_every_thread exec_for_ever stay_stopped \
    stay_in_vfork handle_for_ever converse_for_ever block_in_the_host; do
    expect_status 124 lfi-run --dir . "${limits[@]}" --timeout 150ms limits $role <>input
done
