#!/usr/bin/env bash
# A library's deadline ends each kind of wait, and a reset gives back what the wait held.
# shellcheck source=tests/embedding/embedding.inc
source "$(dirname "$0")/../embedding/embedding.inc"
servant
host library_waits ../unix/hosts "$embedding/hosts/cases.c" "$here/cases.c"
run_cases library_waits
