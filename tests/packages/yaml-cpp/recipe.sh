# CMake. It builds GoogleTest too, from Debian's copy of the source.
# shellcheck shell=bash

build() {
    # Debian's patch takes that copy only if it finds a built GoogleTest, which it then does not use.
    in_env cmake -B out -G Ninja -DCMAKE_CXX_FLAGS=-O1 -DCMAKE_DISABLE_FIND_PACKAGE_GTest=ON \
        -DGTEST_FOUND=ON
    in_env cmake --build out
}

check() {
    cmake_tests out
}
