#!/usr/bin/env bash
# The C++ standard library, with files inside grants, and with no second thread to be had.
# shellcheck source=tests/common.sh
source "$(dirname "$0")/../common.sh"

lfi-clang++ -std=c++20 "$root/tests/cxx/library.cpp" -o program
mkdir work fixed
echo given >fixed/given
expect_status 0 lfi-run --threads 1 --dir work:/work --dir fixed:/fixed:ro program <<<'ff 1500 words'
expect_equal "$(cat stdout)" "  255 1.500000e+03 words"
expect_equal "$(cat work/kept/link work/taken)" "twelve bytesgiven"
