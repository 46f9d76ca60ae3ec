// Which private pages of a slot may differ from what is mapped there, so that fork copies no
// others.
#ifndef LFI_TOUCHED_PAGES_H
#define LFI_TOUCHED_PAGES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MAX_TOUCHED_PAGES = 4096 };

// Returns a descriptor for touched_pages_read, or -1 if this host cannot tell.
int touched_pages_open(void);

// Fills a word for each of `count` pages, up to MAX_TOUCHED_PAGES.
bool touched_pages_read(int descriptor, const void *start, size_t count, uint64_t *entries);

// It is in swap, or else it is present and no longer its file's. (mincore cannot see swap.)
static inline bool is_touched(uint64_t entry) {
    enum { FILE_BIT = 61, SWAPPED = 2, PRESENT = 4 };
    return entry >> FILE_BIT == PRESENT || (entry >> FILE_BIT & SWAPPED);
}

#endif
