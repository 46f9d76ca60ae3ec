#!/usr/bin/env bash
# The toolchain configures projects from a new place, even one with a space in its path.
# shellcheck source=tests/build-systems/project.inc
source "$(dirname "$0")/project.inc"

! emulated || skip "finding the files is the same for each architecture"
moved=$(realpath ..)/"new placé"
mkdir -p "$moved/lib/lfi"
cp -a "$root"/build/{bin,share} "$moved"
cp -a "$root"/build/lib/lfi/{liblfi-exec.so,"$arch"} "$moved/lib/lfi"
PATH=/usr/bin:/bin

# shellcheck disable=SC2016 # for configure
printf '%s\n' 'AC_INIT([small], [1])' 'AC_CHECK_SIZEOF([long])' \
    'AC_MSG_NOTICE([$ac_cv_sizeof_long, cross: $cross_compiling, shared: $enable_shared])' >configure.ac
autoconf
expect_status 0 "$moved/bin/lfi-env" ./configure
expect_text stdout "8, cross: no, shared: no"

expect_status 0 "$moved/bin/lfi-env" cmake -B build
expect_text stdout "probe: 0 on $arch"
expect_text stdout "Programs will run with: $moved/bin/lfi-run"
! grep -rF "$root/build/bin" build || fail "CMake went back to the old place"
rm -r "$moved"
