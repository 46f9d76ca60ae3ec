#!/usr/bin/env bash
# Meson takes the cross file from lfi-env, and makes static libraries.
# shellcheck source=tests/build-systems/project.inc
source "$(dirname "$0")/project.inc"

expect_status 0 in_env meson setup build
expect_text stdout "probe: 0 on $arch host: false"
in_env meson test -C build
in_env meson install -C build
[[ -f $installed/lib/libgreet.a && ! -e $installed/lib/libgreet.so ]] || fail "library() was not static"
expect_usable_installation
