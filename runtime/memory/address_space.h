// A slot's memory, and the changes that a guest may ask for.
//
// After loading, the slot changes only by mprotect and madvise, never by mmap or munmap. So it
// never has a hole, and nothing in it can become executable.
#ifndef LFI_ADDRESS_SPACE_H
#define LFI_ADDRESS_SPACE_H

#include "budget.h"
#include "memory/image.h"
#include "memory/written_pages.h"

struct address_space {
    uint8_t *base; // NULL for slot zero
    lfi_module *module;
    const struct memory_image *origin;
    struct regions regions;
    struct budget *budget;
    struct page_range changed;     // holds each page whose state may not be the origin's
    struct written_pages *written; // NULL until the slot is much reused: see reset.c
    const _Atomic uint8_t *ending; // not zero once the guest will run no more
    bool is_lost; // the record no longer matches the slot, and no reset can mend it
    bool extents_can_merge;
    uint32_t wipes; // these three count from when tracking last began
    uint32_t wipes_wanted;
    uint64_t bytes_copied;
};

// These return 0 or a negated errno. Afterwards the guest must not go on if `is_lost`.

// Gives the range zeroed pages in `state`, whatever it held.
int address_space_replace(struct address_space *space, struct page_range range,
                          enum page_state state);
// Keeps the contents. `state` is PAGES_RESERVED for no access.
int address_space_protect(struct address_space *space, struct page_range range,
                          enum page_state state);
int address_space_discard(struct address_space *space, struct page_range range);

#endif
