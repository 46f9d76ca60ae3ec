// What the string functions need to know about an x86-64 processor.
#ifndef LFI_STRING_PROCESSOR_H
#define LFI_STRING_PROCESSOR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef uint32_t lane_mask;
enum { BITS_PER_LANE = 1 };
typedef bool bits16 __attribute__((ext_vector_type(16)));
typedef bool bits64 __attribute__((ext_vector_type(64)));
#define MASK16(lanes) __builtin_bit_cast(uint16_t, __builtin_convertvector(lanes, bits16))
#define MASK64(lanes) __builtin_bit_cast(uint64_t, __builtin_convertvector(lanes, bits64))
#define ANY64(lanes) __builtin_reduce_or(lanes)

// The bits of AT_LFI_FEATURES.
enum { FEATURE_AVX2 = 1, FEATURE_FAST_STRINGS = 2 };
__attribute__((visibility("hidden"))) extern unsigned char __lfi_features;

static inline bool has_feature(unsigned feature) {
    return __builtin_expect(__lfi_features & feature, 1);
}

// Defines `name`, which returns `expression`, compiled once for each vector width.
#define WIDEST(type, name, parameters, arguments, expression)                                      \
    __attribute__((noinline, target("avx2"))) static type name##_avx2 parameters {                 \
        return expression;                                                                         \
    }                                                                                              \
    __attribute__((noinline)) static type name##_sse2 parameters {                                 \
        return expression;                                                                         \
    }                                                                                              \
    static inline type name parameters {                                                           \
        return has_feature(FEATURE_AVX2) ? name##_avx2 arguments : name##_sse2 arguments;          \
    }

// From this size on, the processor's string instructions beat a loop.
enum { BULK_SIZE = 16384 };

// These two return whether they did the work. The ranges must not overlap.
static inline bool copy_in_bulk(void *to, const void *from, size_t size) {
    if (size < BULK_SIZE || !has_feature(FEATURE_FAST_STRINGS)) {
        return false;
    }
    __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(size) : : "memory");
    return true;
}

static inline bool fill_in_bulk(void *to, int byte, size_t size) {
    if (size < BULK_SIZE || !has_feature(FEATURE_FAST_STRINGS)) {
        return false;
    }
    __asm__ volatile("rep stosb" : "+D"(to), "+c"(size) : "a"(byte) : "memory");
    return true;
}

#endif
