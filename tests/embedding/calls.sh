#!/usr/bin/env bash
# Modules, exports, starting, calls, traps and exits.
# shellcheck source=tests/embedding/embedding.inc
source "$(dirname "$0")/embedding.inc"
SETS_MODES=1 servant
guest tool
cases_host calls
run_cases calls
servant
run_cases_quickly calls
