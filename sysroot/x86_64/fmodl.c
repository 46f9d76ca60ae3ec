// strtod calls this. musl's reads the x87 status word, which would slow every call into a library.
#include <math.h>

long double fmodl(long double x, long double y) {
    do // each step takes at least 32 from the difference of the exponents
        __asm__("fprem" : "+t"(x) : "u"(y));
    while (__builtin_isgreaterequal(__builtin_fabsl(x), __builtin_fabsl(y)));
    return x;
}
