#!/usr/bin/env bash
# fork is exact and isolated. Waiting, groups, sessions and stopping are as on Linux.
# shellcheck source=tests/unix/unix.inc
source "$(dirname "$0")/unix.inc"
check_guest processes
