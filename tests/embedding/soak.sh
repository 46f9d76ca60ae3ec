#!/usr/bin/env bash
# Create, call, trap and reset on several threads, and nothing grows. `make soak` sets CYCLES.
# shellcheck source=tests/embedding/embedding.inc
source "$(dirname "$0")/embedding.inc"
servant
emulated && export CYCLES=${CYCLES-1000}
if emulated || [[ ${SANITIZER-} ]]; then export MEMORY_IS_SHARED=1; fi
cases_host soak
run_cases soak
