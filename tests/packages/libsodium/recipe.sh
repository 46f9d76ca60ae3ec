# Autoconf and Libtool, with no options. Debian's source has no configure script.
# shellcheck shell=bash

build() {
    autoreconf --install
    in_env ./configure
    in_env make
}

# test_picks FLAG FUNCTION TEST: a processor with FLAG runs FUNCTION in TEST.
test_picks() {
    ! processor_has "$1" || (cd test/default && test_reaches "$2" "./$3")
}

check() {
    automake_tests

    # The first two are assembly, and the rest intrinsics. This version has neither for ARM64.
    test_picks avx crypto_scalarmult_curve25519_sandy2x_ladder scalarmult
    test_picks avx crypto_scalarmult_curve25519_sandy2x_fe51_mul scalarmult
    test_picks avx2 blake2b_compress_avx2 generichash
    test_picks avx2 stream_avx2 stream
    test_picks avx512f fill_segment_avx512f pwhash_argon2id
    test_picks aes crypto_aead_aes256gcm_encrypt_detached_afternm aead_aes256gcm
    test_picks sse2 crypto_onetimeauth_poly1305_sse2 onetimeauth
}
