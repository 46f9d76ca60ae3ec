// The structure of ARM64 encodings, for the generator.
#ifndef EXECUTION_ARM64_ENCODINGS_H
#define EXECUTION_ARM64_ENCODINGS_H

#include "../pieces.h"

// The registers that docs/abi.md gives a role, and so the ones most worth naming.
enum { BASE8 = 12, THREAD = 14, BASE = 15, LINK = 30, SP = 31 };
#define ADDRESS_REGISTERS 13, 18, LINK

// Where the fields that can name a register start.
enum { RD = 0, RN = 5, RA = 10, RM = 16 };

static inline uint32_t with_field(uint32_t word, int start, int width, uint64_t value) {
    uint32_t mask = ((1U << width) - 1) << start;
    return (word & ~mask) | (value << start & mask);
}

static inline struct instruction from_word(uint32_t word) {
    struct instruction instruction = {.size = sizeof word};
    memcpy(instruction.bytes, &word, sizeof word);
    return instruction;
}

uint32_t draw_register(void);
uint32_t draw_word(void);
// A word that names `reg` in the field at `start`, and is likely to be accepted if any such is.
uint32_t draw_word_with(int start, uint32_t reg);

#endif
