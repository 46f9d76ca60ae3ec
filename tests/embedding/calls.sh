#!/usr/bin/env bash
# Modules, exports, starting, calls, traps and exits.
# shellcheck source=tests/embedding/embedding.inc
source "$(dirname "$0")/embedding.inc"
servant
guest tool
check_cases calls
