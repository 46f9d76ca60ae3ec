// The pages that a reused slot's guests have written: a few ranges that hold at least those.
#ifndef LFI_WRITTEN_PAGES_H
#define LFI_WRITTEN_PAGES_H

#include "memory/regions.h"

enum { MAX_WRITTEN_RANGES = 48 };

struct written_pages {
    bool is_kept; // every other page is write-protected
    size_t count;
    uint64_t size;
    struct page_range ranges[MAX_WRITTEN_RANGES + 1]; // ascending, and none adjacent
    // For each range that one copy restores, where from. Adding to the set forgets these.
    const uint8_t *sources[MAX_WRITTEN_RANGES];
};

// Whether the process can afford to track one more slot.
bool written_pages_have_room(void);

bool written_pages_hold(const struct written_pages *written, struct page_range range);

// Adds `*range`, and widens it to all that it added. Fails if that passes this slot's share of
// memory and mappings, or the process's. Safe in a signal handler.
bool written_pages_add(struct written_pages *written, struct page_range *range);

void written_pages_clear(struct written_pages *written);

#endif
