#!/usr/bin/env bash
# Bad pointers give EFAULT, unserved calls give ENOSYS, and the small calls work.
# shellcheck source=tests/runtime/runtime.inc
source "$(dirname "$0")/runtime.inc"
guest calls

lfi-run --dir . --memory 256M calls
