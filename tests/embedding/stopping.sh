#!/usr/bin/env bash
# Deadlines and interrupts.
# shellcheck source=tests/embedding/embedding.inc
source "$(dirname "$0")/embedding.inc"
servant
library importer
guest tool
check_cases stopping
