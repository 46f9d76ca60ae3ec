#!/usr/bin/env bash
# The host's handlers stay off the guest's stack, and the host's faults stay the host's.
# shellcheck source=tests/runtime/runtime.inc
source "$(dirname "$0")/runtime.inc"
guest tool
guest traps
guest tenant
host signals
ulimit -c 0
export {ASAN,TSAN}_OPTIONS+=:handle_segv=0:handle_sigbus=0:detect_leaks=0 # the host frees nothing

expect_status 0 run_native ./signals earlier-handler
expect_status 0 run_native ./signals later-handler
expect_status 0 run_native ./signals c-library-handlers
expect_status 0 run_native ./signals closed-pipe
expect_status 42 run_native ./signals earlier-fault-handler
expect_status 42 run_native ./signals later-fault-handler
expect_status 42 run_native ./signals fault-during-run
expect_status 139 run_native ./signals no-fault-handler
expect_status 135 run_native ./signals sent
