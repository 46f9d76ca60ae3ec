// Replaces libsodium's tests of the processor, so that it chooses what <emmintrin.h> offers.
int sodium_runtime_has_sse2(void) {
    return 1;
}

__attribute__((alias("sodium_runtime_has_sse2"))) int sodium_runtime_has_ssse3(void);
__attribute__((alias("sodium_runtime_has_sse2"))) int sodium_runtime_has_sse41(void);
