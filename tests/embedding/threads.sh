#!/usr/bin/env bash
# Any thread can call, and only one at a time.
# shellcheck source=tests/embedding/embedding.inc
source "$(dirname "$0")/embedding.inc"
servant
cases_host threads
run_cases threads
