#!/usr/bin/env bash
# Libraries in each released version of the ABI still work. They are built without our toolchain.
# shellcheck source=tests/embedding/embedding.inc
source "$(dirname "$0")/embedding.inc"
assemble_library library-1 <"$embedding/$arch_directory/library-1.s"
expect_status 0 lfi-verify library-1.lfi
check_cases stored_libraries
