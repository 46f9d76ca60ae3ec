#!/usr/bin/env bash
# A guest's terminal: its modes, job control, and that nothing outlasts the run.
# shellcheck source=tests/unix/unix.inc
source "$(dirname "$0")/unix.inc"
host terminal ../unix/hosts
mv terminal on_terminal

if ! emulated; then
    cases_guest terminal -flfi-sandbox=none -DBASELINE
    each_case ./on_terminal linux ./terminal
fi
cases_guest terminal
each_case "${emulator[@]}" ./on_terminal given ./terminal
run_native ./on_terminal lent ./terminal modes_are_not_given
lfi-run terminal no_terminal </dev/null 2>&1 | cat
