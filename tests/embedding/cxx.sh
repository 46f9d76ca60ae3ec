#!/usr/bin/env bash
# A C++ library has its constructors run, and keeps its exceptions to itself.
# shellcheck source=tests/embedding/embedding.inc
source "$(dirname "$0")/embedding.inc"
lfi-clang++ -flfi-library -O1 "$embedding/guests/objects.cpp" -o objects.lfi
check_cases cxx
