// What programs are made of. Nothing here says what is safe: the verifier decides.
#ifndef EXECUTION_PIECES_H
#define EXECUTION_PIECES_H

#include "verified.h"

// Both have room to go past any limit.
struct instruction {
    uint8_t size;
    bool is_branch; // a direct one, which leads to the next instruction until it is aimed
    uint8_t bytes[38];
};

struct piece {
    uint32_t count;
    struct instruction at[24];
};

static inline void append(struct piece *piece, struct instruction instruction) {
    piece->at[piece->count++] = instruction;
}

// The program that is being made. Its place is settled before any piece is drawn.
extern struct program draft;

// Draws until the verifier accepts `first` and the result as a whole text, or gives up.
struct instruction draw_sequel(struct instruction first, struct instruction (*draw)(void));

// What an architecture provides -------------------------------------------------------------------

extern const uint32_t target_machine;

// Asks the verifier about every opcode, so that the rare ones are drawn as often as the rest.
void learn_vocabulary(void);
struct instruction draw_instruction(void);

// An idiom has the shape of a guard or the like, with any registers and numbers in it.
extern void (*const idioms[])(struct piece *piece);
extern const uint32_t idiom_count;

// `distance` is from the start of the branch, and is cut to fit.
void aim(struct instruction *branch, int64_t distance);

#endif
