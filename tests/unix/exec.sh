#!/usr/bin/env bash
# execve runs verified programs and scripts, and nothing else.
# shellcheck source=tests/unix/unix.inc
source "$(dirname "$0")/unix.inc"
check_against_linux exec
cases_guest exec
empty_library
mkdir bin
cp exec bin/sh
run_guest_cases exec --dir bin:/bin:ro
