// What liblfi holds, for wrappers.c to keep up to date.
#ifndef LEDGER_H
#define LEDGER_H

#include <stdatomic.h>
#include <stddef.h>

#include "audit.h"

// Returns `block`, which may be NULL.
void *ledger_add_block(void *block, const void *site);
// Returns the site that made it, or NULL if it is not on record.
const void *ledger_drop_block(const void *block);

void ledger_map(const void *start, size_t size, bool is_stack, const void *site);
void ledger_unmap(const void *start, size_t size);
// A failed call has unmapped this, and the host might come to have it. liblfi wipes a slot straight
// after a failed mmap. After a failed mremap it does not, and so must never map over that hole.
void ledger_add_hole(const void *start, size_t size, bool is_lasting);
void ledger_check_overwrite(const void *start, size_t size);

extern atomic_int ledger_threads;

#endif
