// A mapping that moves is made anew, and private pages are copied.
#include <sys/mman.h>
#include <unistd.h>

#include "calls/calls.h"
#include "calls/mappings.h"

// One mapping: a range with one state and, if it is shared, one stretch of one file.
struct mapping {
    struct graft pages;
    enum page_state state;
    bool is_file_copy;
};

static int find(const struct address_space *space, struct page_range range, struct mapping *found) {
    struct page_range rest = range, piece;
    regions_take_piece(&space->regions, &rest, &piece, &found->state);
    if (size_of(rest) || found->state == PAGES_FREE || found->state == PAGES_GUARD)
        return -EFAULT;
    found->pages = (struct graft){.range = range};
    struct graft part;
    uint64_t shared = 0;
    for (rest = range; grafts_take_shared(&space->grafts, &rest, &part);) {
        if (!shared)
            found->pages =
                (struct graft){range, part.file, part.offset, part.may_write, part.is_prepaid};
        if (part.file != found->pages.file || part.offset != found->pages.offset + shared)
            return -EFAULT;
        shared += size_of(part.range);
    }
    found->is_file_copy = space->file_copies.count &&
                          is_among(PAGES_DATA, regions_states(&space->file_copies, range));
    if (is_among(found->state, SEALED_PAGES))
        return -EPERM;
    return shared == 0 || shared == size_of(range) ? 0 : -EFAULT;
}

// Gives `range` what the mapping has, or would have, from `offset` bytes into it.
static int map_like(struct task *task, const struct mapping *model, struct page_range range,
                    uint64_t offset) {
    struct graft pages = model->pages;
    if (!pages.file)
        return map_zeros(task, range, model->state);
    pages.range = range;
    pages.offset += offset;
    if (pages.offset > INT64_MAX - SLOT_SIZE)
        return -EINVAL;
    return map_shared(task, &pages, model->state == PAGES_HIDDEN ? PAGES_RESERVED : model->state);
}

// Zeros are left out, so that they take no memory.
static int copy_bytes(struct task *task, struct page_range from, uint64_t to) {
    uint8_t bytes[4 * KIB];
    for (uint64_t done = 0; done < size_of(from); done += sizeof bytes)
        if (sandbox_is_ending(task->sandbox) ||
            guest_read(task, bytes, (lfi_ptr){from.start + done}, sizeof bytes) != 0 ||
            (!is_all_zeros(bytes, sizeof bytes) &&
             guest_write(task, (lfi_ptr){to + done}, bytes, sizeof bytes) != 0))
            return -EFAULT;
    return 0;
}

static int copy_pages(struct task *task, const struct mapping *old, struct page_range range) {
    struct address_space *space = task->memory;
    bool is_hidden = old->state == PAGES_HIDDEN;
    int error = map_zeros(task, range, PAGES_WRITABLE);
    if (!error && is_hidden)
        error = address_space_protect(space, old->pages.range, PAGES_READABLE);
    task->is_changing_memory = true;
    if (!error)
        error = UNLOCKED(task, copy_bytes(task, old->pages.range, range.start));
    task->is_changing_memory = false;
    if (is_hidden)
        address_space_protect(space, old->pages.range, PAGES_RESERVED);
    return error ? error
                 : address_space_protect(space, range, is_hidden ? PAGES_RESERVED : old->state);
}

static long move(struct task *task, const struct mapping *old, struct page_range range) {
    bool has_contents = !old->pages.file && old->state != PAGES_RESERVED;
    int error = has_contents ? copy_pages(task, old, range) : map_like(task, old, range, 0);
    map_zeros(task, error ? range : old->pages.range, PAGES_FREE);
    return error ? error : (long)pointer_to_offset(task->memory, range.start);
}

static long grow(struct task *task, const struct mapping *old, uint64_t size, bool may_move) {
    struct page_range range = old->pages.range, wanted;
    uint64_t more = size - size_of(range);
    if (choose_pages(task->memory, range.end, more, MAP_FIXED_NOREPLACE, &wanted) == 0) {
        int error = map_like(task, old, wanted, size_of(range));
        return error ? error : (long)pointer_to_offset(task->memory, range.start);
    }
    int error = may_move ? choose_pages(task->memory, 0, size, 0, &wanted) : -ENOMEM;
    return error ? error : move(task, old, wanted);
}

DEFINE_CALL(mremap) {
    int flags = arg[3].integer;
    struct page_range range, wanted;
    if ((flags & ~(MREMAP_MAYMOVE | MREMAP_FIXED)) || flags == MREMAP_FIXED || !arg[2].word)
        return -EINVAL;
    int error = to_pages(task->memory, arg[0].word, arg[1].word, &range);
    if (error)
        return error == -ENOMEM ? -EFAULT : error;
    if (arg[2].word >= SLOT_SIZE)
        return -ENOMEM;
    uint64_t size = align_up(arg[2].word, getpagesize());
    bool is_fixed = flags & MREMAP_FIXED;
    if (is_fixed &&
        (to_pages(task->memory, arg[4].word, size, &wanted) || size_of(overlap_of(range, wanted))))
        return -EINVAL;
    struct page_range kept = overlap_of(range, (struct page_range){0, range.start + size});
    struct mapping old;
    error = find(task->memory, kept, &old);
    if (error)
        return error;
    bool grows = size > size_of(kept);
    // A copy has forgotten its file, and shared zeros have a size.
    if ((old.is_file_copy && (grows || is_fixed)) || (old.pages.is_prepaid && grows))
        return -EINVAL;
    if (kept.end < range.end)
        error = map_zeros(task, (struct page_range){kept.end, range.end}, PAGES_FREE);
    if (error)
        return error;
    if (is_fixed)
        return move(task, &old, wanted);
    return grows ? grow(task, &old, size, flags & MREMAP_MAYMOVE)
                 : (long)pointer_to_offset(task->memory, range.start);
}
