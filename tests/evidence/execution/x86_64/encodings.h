// The structure of x86-64 encodings, for the generator.
#ifndef EXECUTION_X86_64_ENCODINGS_H
#define EXECUTION_X86_64_ENCODINGS_H

#include "../pieces.h"

enum { FS = 0x64, GS = 0x65, OPERAND_SIZE = 0x66, ADDRESS_SIZE = 0x67, REX = 0x40, REX_W = 0x48 };
enum { RSP = 4, RSI = 6, RDI = 7, R11 = 11 };
// The r/m and index fields give register 4 these meanings.
enum { HAS_SIB = 4, NO_INDEX = 4 };

#define BYTES(...) ((struct instruction){sizeof(uint8_t[]){__VA_ARGS__}, false, {__VA_ARGS__}})

// Adds the low `size` bytes of `value`.
static inline void put(struct instruction *instruction, uint64_t value, int size) {
    memcpy(instruction->bytes + instruction->size, &value, size);
    instruction->size += size;
}

static inline void join(struct instruction *instruction, struct instruction more) {
    memcpy(instruction->bytes + instruction->size, more.bytes, more.size);
    instruction->size += more.size;
}

// A SIB byte has the same three fields.
static inline uint8_t modrm(uint32_t mode, uint32_t reg, uint32_t rm) {
    return mode << 6 | (reg & 7) << 3 | (rm & 7);
}

// The ModRM byte of disp(%rsp), and what follows it.
struct instruction stack_operand(uint32_t reg);
// The same as draw_instruction, but any memory operand is disp(%rsp).
struct instruction draw_stack_access(void);

#endif
