#!/usr/bin/env bash
# Imports, callbacks and nested calls.
# shellcheck source=tests/embedding/embedding.inc
source "$(dirname "$0")/embedding.inc"
servant
library importer
check_cases host_functions
