#!/usr/bin/env bash
# Random changes to memory, over many resets and snapshots, agree with a model.
# shellcheck source=tests/embedding/embedding.inc
source "$(dirname "$0")/embedding.inc"
servant
emulated && export GENERATIONS=${GENERATIONS-400}
cases_host generations -O1
run_cases generations
