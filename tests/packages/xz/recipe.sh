# Autoconf and Libtool, with no options.
# shellcheck shell=bash

build() {
    in_env ./configure
    in_env make
}

check() {
    automake_tests
    test_compresses_with_threads xz src/xz/xz -1 --block-size=256KiB

    # Its only assembly is for 32-bit x86. This is the CRC that uses intrinsics.
    ! processor_has pclmulqdq ||
        test_reaches crc64_clmul src/xzdec/xzdec tests/files/good-1-check-crc64.xz
}
