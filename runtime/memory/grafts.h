// A graft is a mapping that is made elsewhere and then moved over part of a slot, which is how a
// slot gets shared pages and loses them again. Mapping in place can fail after it has unmapped.
#ifndef LFI_GRAFTS_H
#define LFI_GRAFTS_H

#include "memory/regions.h"

struct address_space;

// A graft never merges with its neighbours, so it stays on the record even once it is private.
enum { MAPPINGS_PER_GRAFT = 2 };

struct graft {
    struct page_range range;
    struct open_file *file; // NULL for private zeros. The record holds a reference.
    uint64_t offset;
    bool may_write;
    bool is_prepaid; // the file itself counts in the budget
};

struct grafts {
    struct graft *list; // ascending
    size_t count;
    uint64_t prepaid; // bytes
};

// Each cuts from `rest` its first part that is shared, or that is not, and all before it.
bool grafts_take_shared(const struct grafts *grafts, struct page_range *rest, struct graft *part);
bool grafts_take_private(const struct grafts *grafts, struct page_range *rest,
                         struct page_range *part);

// Returns how many more grafts there could be after adding this one, and what `prepaid` would be.
size_t grafts_foresee(const struct grafts *grafts, const struct graft *added, uint64_t *prepaid);

// Returns 0 or a negated errno. A failure changes nothing, unless it loses the slot.
int grafts_add(struct address_space *space, const struct graft *added, int protection);

// Drops the files, and forgets the grafts, for a slot that is about to be wiped.
void grafts_clear(struct grafts *grafts);

// Takes over `mapping`, which has the size of `range`. A failure loses the slot.
bool graft_mapping(struct address_space *space, void *mapping, struct page_range range);

#endif
