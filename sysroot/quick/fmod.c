// fmod by integer division, which takes at least eleven bits at a step.
#include "general.h"

#include <math.h>
#include <stdint.h>

enum { FRACTION_BITS = 52, EXPONENT_MASK = 0x7ff };

static int exponent_of(double value) {
    return (int)(__builtin_bit_cast(uint64_t, value) >> FRACTION_BITS) & EXPONENT_MASK;
}

static uint64_t significand_of(double value) {
    const uint64_t leading_one = UINT64_C(1) << FRACTION_BITS;
    return (__builtin_bit_cast(uint64_t, value) & (leading_one - 1)) | leading_one;
}

static int lesser(int a, int b) {
    return a < b ? a : b;
}

double fmod(double x, double y) {
    int distance = exponent_of(x) - exponent_of(y);
    // The last bit of y has to be a normal number itself.
    if (exponent_of(x) == EXPONENT_MASK || distance < 0 || exponent_of(y) <= FRACTION_BITS) {
        return __general_fmod(x, y);
    }
    // A divisor that is a small whole number ends in many zeros. Without them, steps are longer.
    int zeros = lesser(__builtin_ctzll(significand_of(y)), distance);
    uint64_t divisor = significand_of(y) >> zeros;
    uint64_t rest = significand_of(x) % divisor;
    for (distance -= zeros; distance > 0;) {
        int step = lesser(__builtin_clzll(divisor), distance);
        rest = (rest << step) % divisor;
        distance -= step;
    }
    uint64_t unit = (uint64_t)(exponent_of(y) + zeros - FRACTION_BITS) << FRACTION_BITS;
    return __builtin_copysign((double)(int64_t)rest * __builtin_bit_cast(double, unit), x);
}
