#!/usr/bin/env bash
# Signals are as on Linux.
# shellcheck source=tests/unix/unix.inc
source "$(dirname "$0")/unix.inc"
make_fifos
check_guest signals
