#!/usr/bin/env bash
# What a snapshot records, and that nothing of one request reaches the next.
# shellcheck source=tests/embedding/embedding.inc
source "$(dirname "$0")/embedding.inc"
servant
guest tool
guest tenant
mkdir -p granted/inner
echo text >granted/file
check_cases snapshots
