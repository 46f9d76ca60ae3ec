#!/usr/bin/env bash
# The options that limit a guest's processes together, their defaults, and what it may execute.
# shellcheck source=tests/runtime/runtime.inc
source "$(dirname "$0")/runtime.inc"
guest greedy

expect_equal "$(lfi-run greedy processes)" 255
expect_equal "$(lfi-run --processes 3 greedy processes)" 2
expect_equal "$(lfi-run --processes 1 greedy processes)" 0
expect_equal "$(lfi-run greedy threads)" 1023
expect_equal "$(lfi-run --threads 5 greedy threads)" 4
expect_equal "$(lfi-run greedy memory)" 1
expect_equal "$(lfi-run --memory 7G greedy memory)" 3

# A low soft limit of the host's does not cut into the guest's 1,024.
if (($(ulimit -Hn) >= 2048)); then
    expect_equal "$(ulimit -Sn 64 && lfi-run --dir . greedy files)" 1021
fi

cp /bin/true native
expect_status 1 lfi-run --dir . greedy exec ./native
expect_text stderr 'native, which failed verification'
