#!/usr/bin/env bash
# The host's handlers, masks and alternate stacks, beside a library's calls.
# shellcheck source=tests/embedding/embedding.inc
source "$(dirname "$0")/embedding.inc"
SETS_MODES=1 servant
cases_host signals
run_cases signals
servant
run_cases_quickly signals
