// Freed sandboxes, already reset, that wait in their slots to be their snapshot's next ones.
#ifndef LFI_SPARES_H
#define LFI_SPARES_H

#include "thread.h"

enum { SPARES_PER_SNAPSHOT = 64 };

struct spares {
    // Each thread tries a place of its own first, and so gets pages that are in its core's cache.
    struct {
        alignas(CACHE_LINE_SIZE) lfi_sandbox *_Atomic sandbox;
    } places[SPARES_PER_SNAPSHOT];
    struct spares *previous, *next; // a ring of all, under a lock in spares.c
};

void spares_init(struct spares *spares);
void spares_destroy(struct spares *spares);

// NULL if there is none.
lfi_sandbox *spares_take(struct spares *spares);
// Takes over the sandbox, unless it returns false.
bool spares_keep(struct spares *spares, lfi_sandbox *sandbox);

// Returns whether there were any.
bool spares_evict_all(void);

#endif
