#!/usr/bin/env bash
# Shared mappings and mremap are as on Linux, and give no right that the guest lacked.
# shellcheck source=tests/unix/unix.inc
source "$(dirname "$0")/unix.inc"
check_against_linux mappings
cases_guest mappings
mkdir bin
echo kept >bin/sh
run_guest_cases mappings --dir bin:/bin:ro
expect_equal "$(lfi-run mappings map_standard_input <>bin/sh)" passed
expect_equal "$(cat bin/sh)" kept
