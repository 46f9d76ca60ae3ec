// What mmap and mremap share. All return 0 or a negated errno.
#ifndef LFI_MAPPINGS_H
#define LFI_MAPPINGS_H

#include "process/task.h"

// -EINVAL if misaligned or empty, -ENOMEM if not in the slot.
int to_pages(const struct address_space *space, uint64_t address, uint64_t size,
             struct page_range *range);
// As mmap does, by its `flags`.
int choose_pages(const struct address_space *space, uint64_t address, uint64_t size, int flags,
                 struct page_range *range);

// PAGES_FREE unmaps.
int map_zeros(struct task *task, struct page_range range, enum page_state state);
int map_shared(struct task *task, const struct graft *source, enum page_state state);

#endif
