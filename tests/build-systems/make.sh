#!/usr/bin/env bash
# A plain makefile links a library with -shared, and runs a program by its path.
# shellcheck source=tests/build-systems/project.inc
source "$(dirname "$0")/project.inc"

in_env make -f plain.mk
lfi-verify main
echo goodbye >expected.txt
expect_status 2 in_env make -f plain.mk
expect_text stderr "Error 1"
