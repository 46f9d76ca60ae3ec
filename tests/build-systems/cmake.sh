#!/usr/bin/env bash
# CMake's toolchain file works alone, and through lfi-env.
# shellcheck source=tests/build-systems/project.inc
source "$(dirname "$0")/project.inc"

expect_status 0 cmake -B ../build --toolchain "$root/build/share/lfi/$arch.cmake" -DBUILD_SHARED_LIBS=ON
expect_text stdout "probe: 0 on $arch; greet-NOTFOUND; tinfo-NOTFOUND; host: ''"
cmake --build ../build --target install
ctest --test-dir ../build --no-tests=error
lfi-verify "$installed/bin/main"
expect_equal "$(llvm-ar-19 t "$installed/lib/libgreet.a")" greet.c.o

rm "$installed"/lib/libgreet.so*
expect_status 0 in_env cmake -B build -G Ninja
expect_text stdout "probe: 0 on $arch; $installed/lib/libgreet.a; tinfo-NOTFOUND; host: ''"
