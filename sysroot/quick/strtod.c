// strtod for a decimal whose digits and whose power of ten are each exact as a double. One
// multiplication or division then rounds correctly, as Clinger showed in 1990.
#include "general.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

static const double powers_of_ten[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                       1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                       1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
enum { GREATEST_POWER = 22, DIGITS_THAT_FIT = 18 };

// Appends digits to `number`, and counts them. It stops at one more than surely fit.
static int read_digits(const char **at, uint64_t *number) {
    int count = 0;
    for (; count <= DIGITS_THAT_FIT && **at >= '0' && **at <= '9'; count++) {
        *number = (*number * 10) + (*(*at)++ - '0');
    }
    return count;
}

static bool read_minus(const char **at) {
    bool is_minus = **at == '-';
    *at += is_minus || **at == '+';
    return is_minus;
}

double strtod(const char *restrict text, char **restrict end) {
    const char *at = text;
    bool is_negative = read_minus(&at);
    uint64_t digits = 0;
    int count = read_digits(&at, &digits);
    int64_t power = 0;
    if (*at == '.') {
        at++;
        int decimals = read_digits(&at, &digits);
        count += decimals;
        power = -decimals;
    }
    bool is_plain = count > 0 && count <= DIGITS_THAT_FIT && *at != 'x' && *at != 'X';
    if (is_plain && (*at == 'e' || *at == 'E')) {
        at++;
        bool shrinks = read_minus(&at);
        uint64_t exponent = 0;
        count = read_digits(&at, &exponent);
        is_plain = count > 0 && count <= DIGITS_THAT_FIT;
        power += is_plain ? (shrinks ? -1 : 1) * (int64_t)exponent : 0;
    }
    if (!is_plain || digits > UINT64_C(1) << 53 || __builtin_llabs(power) > GREATEST_POWER) {
        return __general_strtod(text, end);
    }
    if (end) {
        *end = (char *)at;
    }
    // The sign comes first, for the directed rounding modes.
    double value = is_negative ? -(double)(int64_t)digits : (double)(int64_t)digits;
    return power < 0 ? value / powers_of_ten[-power] : value * powers_of_ten[power];
}
