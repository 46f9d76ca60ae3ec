#!/usr/bin/env bash
# Running out of the kernel's mappings gives an error that names the setting.
# shellcheck source=tests/embedding/embedding.inc
source "$(dirname "$0")/embedding.inc"
if emulated || [[ ${SANITIZER-} ]]; then skip "the emulator or the sanitizer would run out too"; fi
servant
cases_host map_count
run_cases map_count
