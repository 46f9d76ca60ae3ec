#include "chance.h"

static uint64_t state = 1;

void reseed(uint64_t seed, uint64_t stream) {
    state = (seed * 0x9e3779b97f4a7c15 + stream) * 0xbf58476d1ce4e5b9 | 1;
}

uint64_t random_word(void) {
    return next_random(&state);
}

uint32_t below(uint32_t limit) {
    return (random_word() >> 32) * limit >> 32;
}

bool one_in(uint32_t count) {
    return below(count) == 0;
}

int64_t awkward_number(int bits) {
    uint64_t power = UINT64_C(1) << below(bits + 1), size = random_word() & (power - 1);
    if (one_in(2))
        size = power + ANY(0, 0, 0, -1, 1, -8, 8, -64, 64);
    else if (one_in(2))
        size = align_down(size, 64);
    return (int64_t)(one_in(2) ? size : -size);
}
