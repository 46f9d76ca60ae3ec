#!/usr/bin/env bash
# Limits, streams and grants.
# shellcheck source=tests/embedding/embedding.inc
source "$(dirname "$0")/embedding.inc"
servant
guest tool
echo text >file
cases_host resources
run_cases resources
