#!/usr/bin/env bash
# A library's table, addresses and stack pointer are trusted for nothing.
# shellcheck source=tests/embedding/embedding.inc
source "$(dirname "$0")/embedding.inc"
puppet 0
emulated && export MUTATIONS=${MUTATIONS-400}
check_cases hostile_libraries
