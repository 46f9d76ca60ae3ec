#!/usr/bin/env bash
# Create, call, trap and reset on several threads, and nothing grows. `make soak` sets CYCLES.
# shellcheck source=tests/embedding/embedding.inc
source "$(dirname "$0")/embedding.inc"
servant
emulated && export CYCLES=${CYCLES-1000}
cases_host soak
run_cases soak
