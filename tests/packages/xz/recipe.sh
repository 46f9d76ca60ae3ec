# Autoconf and Libtool, with no options.
# shellcheck shell=bash

build() {
    in_env ./configure
    in_env make
}

check() {
    automake_tests

    # test_files.sh makes do with xzdec if it cannot run xz.
    chmod -x src/xz/xz
    run_test test_files-xzdec in_env sh -c 'cd tests && srcdir=. ./test_files.sh'
    chmod +x src/xz/xz

    # Its only assembly is for 32-bit x86. This is the CRC that uses intrinsics.
    ! processor_has pclmulqdq ||
        test_reaches crc64_clmul src/xzdec/xzdec tests/files/good-1-check-crc64.xz
}
