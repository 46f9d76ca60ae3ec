// Allocates a mebibyte that the snapshot's heap has no room for.
#include <stdlib.h>

#include "guest.h"

struct block {
    struct block *next;
    char rest[PAGE - sizeof(struct block *)];
};

static struct block *volatile blocks;

static void allocate(void) {
    struct block *block = malloc(sizeof *block);
    if (!block)
        abort();
    block->next = blocks;
    blocks = block;
}

// The allocator sets itself up at its first call.
void initialise(void) {
    allocate();
}

uint32_t work(uint32_t amount) {
    uint32_t result = amount;
    for (const struct block *block = blocks; block; block = block->next)
        result++;
    for (int i = 0; i < MIB / PAGE; i++)
        allocate();
    return result;
}
