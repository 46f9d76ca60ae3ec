#!/usr/bin/env bash
# The helpers reach what the guest can reach, and give an error for the rest.
# shellcheck source=tests/embedding/embedding.inc
source "$(dirname "$0")/embedding.inc"
servant
cases_host memory
run_cases memory
