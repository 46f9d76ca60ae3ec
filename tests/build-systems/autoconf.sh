#!/usr/bin/env bash
# Autoconf runs its checks, and Libtool makes a static library.
# shellcheck source=tests/build-systems/project.inc
source "$(dirname "$0")/project.inc"

autoreconf --install
expect_status 0 in_env ./configure
expect_text stdout "probe: yes on $arch"
in_env make check install-strip
expect_equal "$(cd "$installed/lib" && echo *)" "libgreet.a libgreet.la pkgconfig"
expect_usable_installation
expect_equal "$(in_env pkg-config --libs-only-l greet | xargs)" "-lgreet -lm"
expect_status 1 in_env pkg-config --exists only-on-the-host
