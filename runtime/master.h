// The master copy of verified pages, from which slots get their text and constants.
//
// Slots can share pages only through a file, and a file's pages are small, so it is slow to fill
// and to map. Many a program runs in one slot alone. So the first can have a private copy, and the
// file waits for the second.
#ifndef LFI_MASTER_H
#define LFI_MASTER_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

#include "bulk_memory.h"
#include "lfi.h"

struct master {
    pthread_mutex_t lock; // for making the file
    uint8_t *pages;       // read-only, and NULL once they are in the file
    size_t size;
    uint8_t *_Atomic copy; // for the first slot, or NULL
    atomic_int file;       // sealed, or -1
    bool owns_file;
};

// Takes over the mapping `pages`, even if it fails.
lfi_error *master_new(uint8_t *pages, size_t size, struct master **result);
void master_free(struct master *master);

// Makes the first slot's copy, unless memory is short. Nothing else may be using the master.
bool master_prepare_copy(struct master *master, struct bulk_memory *bulk);
// Returns that mapping, which is read-only, to the first caller, and NULL to the rest.
uint8_t *master_take_copy(struct master *master);

// Gives a sealed file that starts with the pages. The master owns it.
lfi_error *master_get_file(struct master *master, int *result);

// Has the start of the caller's file serve as that, and seals it. Nothing else may be using either.
lfi_error *master_move_into(struct master *master, int file);

#endif
