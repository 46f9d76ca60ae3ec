// A signature in one word. It equals the number of arguments if all are integers, so one comparison
// picks the fast path.
#ifndef LFI_SIGNATURE_H
#define LFI_SIGNATURE_H

#include "arch.h"

enum { SIGNATURE_COUNT_MASK = 0xff, SIGNATURE_FLOAT_RESULT = 0x100, SIGNATURE_FLOATS_SHIFT = 16 };

lfi_error *signature_parse(const char *text, uint64_t *result);

static inline size_t signature_count(uint64_t signature) {
    return signature & SIGNATURE_COUNT_MASK;
}

// The arguments of a call, where the C convention puts them. On both architectures, each kind fills
// its registers, and the rest take one word each of the stack.
struct argument_places {
    lfi_value integers[ARCH_INTEGER_ARGUMENTS];
    lfi_value floats[FLOAT_ARGUMENTS];
    lfi_value stack[LFI_MAX_ARGUMENTS];
    size_t integer_count, float_count, stack_count;
};

static inline void argument_places_rewind(struct argument_places *places) {
    places->integer_count = places->float_count = places->stack_count = 0;
}

// To be asked of each argument in turn.
static inline lfi_value *argument_places_next(struct argument_places *places, uint64_t signature,
                                              size_t index) {
    bool is_float = signature >> SIGNATURE_FLOATS_SHIFT >> index & 1;
    if (is_float && places->float_count < FLOAT_ARGUMENTS)
        return &places->floats[places->float_count++];
    if (!is_float && places->integer_count < ARCH_INTEGER_ARGUMENTS)
        return &places->integers[places->integer_count++];
    return &places->stack[places->stack_count++];
}

#endif
