// Functions that do next to nothing, so that the crossing is what is timed.
#include "guest.h"

IMPORT uint32_t host_add(uint32_t a, uint32_t b);

void initialise(void) {
}

EXPORT uint32_t add(uint32_t a, uint32_t b) {
    return a + b;
}

EXPORT double add_doubles(double a, double b) {
    return a + b;
}

EXPORT uint32_t add_ten(uint32_t a, uint32_t b, uint32_t c, uint32_t d, uint32_t e, uint32_t f,
                        uint32_t g, uint32_t h, uint32_t i, uint32_t j) {
    return a + b + c + d + e + f + g + h + i + j;
}

EXPORT uint32_t call_host(uint32_t count) {
    uint32_t total = 0;
    for (uint32_t i = 0; i < count; i++)
        total += host_add(i, 1);
    return total;
}
