// Gives a slot's pages the protection that their state calls for.
//
// While the slot keeps a set of written pages, a writable page outside that set is read-only. So no
// write, by the guest, the host or the kernel, can escape the set.
#ifndef LFI_PROTECTION_H
#define LFI_PROTECTION_H

#include <sys/mman.h>

#include "memory/address_space.h"

static inline int protection_of_state(enum page_state state) {
    return (is_among(state, READABLE_PAGES) ? PROT_READ : 0) |
           (is_among(state, WRITABLE_PAGES) ? PROT_WRITE : 0);
}

// These fail if mprotect does, which may be halfway. All are safe in a signal handler.

// `range` holds no guard or constant.
bool protection_set(struct address_space *space, struct page_range range, enum page_state state);
// By the record.
bool protection_restore(struct address_space *space, struct page_range range);

// Makes hidden pages readable, for the runtime to copy. A failure to hide them loses the slot.
bool protection_show_hidden(struct address_space *space, bool is_shown);

// Ends all that assumes one task and no grafts: from now on, until a reset, nothing here writes to
// the slot or tracks its writes. A failure loses the slot.
bool protection_simplify(struct address_space *space);

// Starts again with an empty set. The slot must be as its origin.
bool protection_track_writes(struct address_space *space);

static inline bool protection_tracks_writes(const struct address_space *space) {
    return space->written && space->written->is_kept;
}

// Makes the writable pages among these bytes truly so. A failure loses the slot.
bool protection_expect_write(struct address_space *space, struct page_range bytes);
// For a fault at `address`: whether it was only a first write, and can now be tried again.
bool protection_excuse_fault(struct address_space *space, uint64_t address);

#endif
