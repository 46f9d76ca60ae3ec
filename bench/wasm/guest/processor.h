// What the baseline's string functions, in sysroot/string, need to know about WebAssembly.
#ifndef LFI_STRING_PROCESSOR_H
#define LFI_STRING_PROCESSOR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <wasm_simd128.h>

typedef uint32_t lane_mask;
enum { BITS_PER_LANE = 1 };

typedef union {
    signed char __attribute__((vector_size(64))) lanes;
    v128_t quarters[4];
} comparison64;

#define MASK16(lanes) wasm_i8x16_bitmask((v128_t)(lanes))
#define MASK64(lanes) mask_of((comparison64){lanes}.quarters)
#define ANY64(lanes) any_of((comparison64){lanes}.quarters)

static inline uint64_t mask_of(const v128_t quarters[4]) {
    uint64_t low = MASK16(quarters[0]) | MASK16(quarters[1]) << 16;
    uint64_t high = MASK16(quarters[2]) | MASK16(quarters[3]) << 16;
    return low | high << 32;
}

static inline bool any_of(const v128_t quarters[4]) {
    return wasm_v128_any_true(quarters[0] | quarters[1] | quarters[2] | quarters[3]);
}

#define WIDEST(type, name, parameters, arguments, expression)                                      \
    __attribute__((noinline)) static type name parameters {                                        \
        return expression;                                                                         \
    }

// From this size on, memory.copy and memory.fill, which call the host's C library, beat a loop.
enum { BULK_SIZE = 256 };

static inline bool copy_in_bulk(void *to, const void *from, size_t size) {
    return size >= BULK_SIZE && __builtin_memcpy(to, from, size);
}

static inline bool fill_in_bulk(void *to, int byte, size_t size) {
    return size >= BULK_SIZE && __builtin_memset(to, byte, size);
}

#endif
