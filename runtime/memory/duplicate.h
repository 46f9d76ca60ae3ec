// Making one slot's memory the same as another's, for fork.
//
// Linux cannot share a process's private pages with itself, so the touched ones are copied. The
// slot is best one that a dead process left as it was: a page that is already there takes a tenth
// of the time.
#ifndef LFI_DUPLICATE_H
#define LFI_DUPLICATE_H

#include "memory/address_space.h"

// `copy` has the module of `source` as its origin, and no grafts. The other tasks of `source` must
// stand still throughout. No guest may see `copy` unless all three steps succeed.

// Takes the record and the shared mappings. Private pages with contents are left writable.
bool duplicate_mappings(struct address_space *copy, const struct address_space *source);
// Needs no lock. `touched_pages` is from touched_pages_open. This thread runs a task of `source`,
// whose hidden pages are shown.
bool duplicate_contents(struct address_space *copy, const struct address_space *source,
                        int touched_pages);
bool duplicate_protection(struct address_space *copy, const struct address_space *source);

#endif
