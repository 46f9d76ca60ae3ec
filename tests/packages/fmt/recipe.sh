# CMake. It builds GoogleTest too, from Debian's copy of the source.
# shellcheck shell=bash

build() {
    in_env cmake -B out -G Ninja -DCMAKE_CXX_FLAGS_RELEASE=-O1 -DFMT_DOC=OFF
    in_env cmake --build out
}

# Each expected failure is PROGRAM/CASE. It runs apart, so that the rest of its program must pass.
check() {
    local name
    GTEST_FILTER=-$(expected_failures | cut -d / -f 2 | paste -sd :) cmake_tests out
    for name in $(expected_failures); do
        GTEST_FILTER=${name#*/} run_test "$name" \
            in_env ctest --output-on-failure --test-dir out --tests-regex "^${name%/*}\$"
    done
}
