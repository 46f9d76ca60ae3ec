#!/usr/bin/env bash
# Level 3 keeps what only a landing pad or a callee needs.
# shellcheck source=tests/common.sh
source "$(dirname "$0")/../../common.sh"

lfi-clang++ -O2 "$root/tests/toolchain/arm64/unseen-uses.cpp" -o program
expect_status 0 lfi-run program
expect_text stdout "1 1 0"
