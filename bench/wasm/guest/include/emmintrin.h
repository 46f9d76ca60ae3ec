// x86's intrinsics up to SSE4.1, which SIMDe turns into WebAssembly's vectors.
#ifndef WASM_X86_INTRINSICS_H
#define WASM_X86_INTRINSICS_H

// Programs are told that they have these, but SIMDe must know better.
#pragma push_macro("__SSE2__")
#pragma push_macro("__SSE4_1__")
#undef __SSE2__
#undef __SSE4_1__
#define SIMDE_ENABLE_NATIVE_ALIASES
#define SIMDE_FLOAT16_API SIMDE_FLOAT16_API_PORTABLE // Clang 19 has no _Float16 here
#include <simde/x86/sse4.1.h>
#pragma pop_macro("__SSE2__")
#pragma pop_macro("__SSE4_1__")

// SIMDe does these three lane by lane.
#undef _mm_alignr_epi8
#undef _mm_mul_epi32
#undef _mm_sad_epu8

#define WASM_FOUR(first) (first), (first) + 1, (first) + 2, (first) + 3
// For a count of at most 16.
#define _mm_alignr_epi8(high, low, count)                                                          \
    ((__m128i)__builtin_shufflevector((__u8x16)(low), (__u8x16)(high), WASM_FOUR(count),           \
                                      WASM_FOUR((count) + 4), WASM_FOUR((count) + 8),              \
                                      WASM_FOUR((count) + 12)))

static inline __m128i _mm_mul_epi32(__m128i a, __m128i b) {
    return (__m128i)wasm_i64x2_extmul_low_i32x4(wasm_i32x4_shuffle(a, a, 0, 2, 0, 2),
                                                wasm_i32x4_shuffle(b, b, 0, 2, 0, 2));
}

static inline __m128i _mm_sad_epu8(__m128i a, __m128i b) {
    v128_t distances = wasm_u8x16_sub_sat(a, b) | wasm_u8x16_sub_sat(b, a);
    v128_t sums = wasm_u32x4_extadd_pairwise_u16x8(wasm_u16x8_extadd_pairwise_u8x16(distances));
    return (__m128i)wasm_u64x2_shr(wasm_i32x4_add(sums, wasm_i64x2_shl(sums, 32)), 32);
}

#endif
