#!/usr/bin/env bash
# Through lfi.h: many sandboxes on several threads, isolated, bounded, and leaking nothing.
# shellcheck source=tests/runtime/runtime.inc
source "$(dirname "$0")/runtime.inc"
guest tool
guest traps
guest tenant
host many
: >locked

run_native ./many

exported=$(llvm-nm-19 --defined-only --extern-only --just-symbol-name "$liblfi")
expect_equal "$(grep '^lfi_' <<<"$exported" | sort)" \
    "$(sed -n '/^static\|^typedef/!s/^[a-z].*\b\(lfi_[a-z_]*\)(.*/\1/p' "$root/build/include/lfi.h" | sort)"
