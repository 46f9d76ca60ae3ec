# Sourced first by the tests of stores-only mode. These commands then build and run in that mode.
# shellcheck shell=bash
# shellcheck source=tests/runtime/runtime.inc
source "$(dirname "${BASH_SOURCE[0]}")/../runtime/runtime.inc"

lfi-clang() { command lfi-clang -flfi-sandbox=stores "$@"; }
lfi-clang++() { command lfi-clang++ -flfi-sandbox=stores "$@"; }
lfi-gcc() { command lfi-gcc -flfi-sandbox=stores "$@"; }
lfi-run() { command lfi-run --sandbox stores "$@"; }
