// Seeded choices, and the values that are likeliest to break a guard. Included first.
#ifndef EXECUTION_CHANCE_H
#define EXECUTION_CHANCE_H

#include "../../runtime/check.h"
#undef MIB
#include "../../../runtime/layout.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define ANY(...) ANY_OF(((const int64_t[]){__VA_ARGS__}))
#define ANY_OF(array) ((array)[below(COUNT(array))])

void reseed(uint64_t seed, uint64_t stream);
uint64_t random_word(void);
uint32_t below(uint32_t limit);
bool one_in(uint32_t count);

// Of either sign and at most about 2^bits. It is often at a power of two, where a limit may lie.
int64_t awkward_number(int bits);

#endif
