#!/usr/bin/env bash
# Running out of the kernel's mappings gives an error that names the setting.
# shellcheck source=tests/embedding/embedding.inc
source "$(dirname "$0")/embedding.inc"
emulated && skip "the emulator would run out too"
servant
cases_host map_count
run_cases map_count
