// A slot's memory, and the changes that a guest may ask for.
//
// After loading, the slot changes only by mprotect, by madvise and by grafts (memory/grafts.h),
// never by munmap. So it never has a hole, and nothing in it can become executable.
#ifndef LFI_ADDRESS_SPACE_H
#define LFI_ADDRESS_SPACE_H

#include "budget.h"
#include "memory/grafts.h"
#include "memory/image.h"
#include "memory/written_pages.h"

struct address_space {
    uint8_t *base;         // NULL for slot zero
    uint64_t pointer_base; // what the guest's pointers add to an offset: the base, if stores-only
    lfi_module *module;
    const struct memory_image *origin;
    struct regions regions;
    struct budget *budget;
    uint64_t billed_bytes, billed_mappings; // its share of that
    struct page_range changed;              // holds each page whose state may not be the origin's
    struct written_pages *written;          // NULL until the slot is much reused: see reset.c
    const _Atomic uint8_t *ending;          // not zero once the guest will run no more
    bool is_lost; // the record no longer matches the slot, and no reset can mend it
    bool extents_can_merge;
    uint32_t wipes; // these three count from when tracking last began
    uint32_t wipes_wanted;
    uint64_t bytes_copied;

    // Only a program uses the rest.
    size_t users;         // tasks
    struct task *freezer; // which is forking, so the others must stand still
    struct grafts grafts;
    struct regions file_copies; // private mappings of files are PAGES_DATA here. It may be empty.
    bool is_raced;           // something else may write to it while a task runs: see memory/races.h
    bool may_have_hole;      // so the slot must never be used or wiped again
    bool has_anonymous_text; // for perf
};

// Like a guard, this takes a bare offset too. Anything else outside the slot stays outside.
static inline uint64_t offset_of_pointer(const struct address_space *space, uint64_t pointer) {
    uint64_t offset = pointer - space->pointer_base;
    return offset < SLOT_SIZE ? offset : pointer;
}

static inline uint64_t pointer_to_offset(const struct address_space *space, uint32_t offset) {
    return space->pointer_base + offset;
}

// Brings the budget up to date with the record, whatever the limits.
void address_space_bill(struct address_space *space);
void address_space_unbill(struct address_space *space);

// The guest must not go on once its slot is lost.
void address_space_lose(struct address_space *space);

// These return 0 or a negated errno.

// Gives the range zeroed private pages in `state`, whatever it held.
int address_space_replace(struct address_space *space, struct page_range range,
                          enum page_state state);
// Gives it those of `source`, a shared mapping.
int address_space_share(struct address_space *space, const struct graft *source,
                        enum page_state state);
// Keeps the contents. `state` is PAGES_RESERVED for no access.
int address_space_protect(struct address_space *space, struct page_range range,
                          enum page_state state);
int address_space_discard(struct address_space *space, struct page_range range);

#endif
