#!/usr/bin/env bash
# Runtime calls take and give real addresses.
# shellcheck source=tests/stores-only/stores-only.inc
source "$(dirname "$0")/stores-only.inc"

lfi-clang -O1 -Wall -Wextra -Werror "$root/tests/stores-only/calls.c" "$here/cases.c" -o calls
each_case "$root/build/bin/lfi-run" --sandbox stores --dir . "$PWD/calls"

lfi-clang -g -xc - -o wild <<<'int main(int count, char **) { return *(int *)((count - 1L) << 46); }'
expect_status 139 lfi-run wild
expect_text stderr "null pointer access"
expect_text stderr main
expect_status 139 lfi-run wild far
expect_text stderr "outside the sandbox"
