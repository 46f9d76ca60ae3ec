// The memory that programs are stepped in.
//
//   | no access | neighbour | slot | neighbour | no access |     ...     | thread block's page |
//
// All of the slot between its edges is mapped, so that most accesses complete. All of a neighbour
// is either canaries, or closed so that any touch faults. Each repeats one small piece of memory.
#ifndef EXECUTION_ARENA_H
#define EXECUTION_ARENA_H

#include "hostile.h"

extern struct arena {
    uint64_t base;
    uint8_t *text, *map; // the harness's own view of them, which it can write
    void *thread_block;
    // The block has no access just after it, or else just after ENTRY, which then has none.
    bool hides_entry;
    uint64_t entry; // what ENTRY holds otherwise. Nothing is mapped there.
} arena;

static inline bool is_in_slot(uint64_t address) {
    return address - arena.base < SLOT_SIZE;
}

// A canary, or an address in or beside the thread block, as ENTRY's value is.
static inline bool is_secret(uint64_t word) {
    return is_canary(word) || word - (uintptr_t)arena.thread_block + 4 * KIB < 8 * KIB;
}

void arena_create(void);
// Renews every canary, and all that the slot holds.
void arena_fill(const struct program *program);
void arena_open_neighbours(bool are_open);
// Maps the program's text and map, which start out as zeros, and moves the thread block.
void arena_prepare(const struct program *program, size_t thread_block_size);
// Stores a word near `address`, as the slot sees it.
void arena_plant(uint64_t address, uint64_t word);
bool arena_canaries_are_intact(void);

#endif
