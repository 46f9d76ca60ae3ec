#!/usr/bin/env bash
# Nothing that shares a stack can race a return.
# shellcheck source=tests/unix/unix.inc
source "$(dirname "$0")/../unix.inc"
lfi-clang -Wall -Wextra -Werror "$unix/x86_64/returns.c" "$here/cases.c" "${machine[@]}" -o returns
run_guest_cases returns
