#include "memory/address_space.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

#include "memory/protection.h"

// A deadline can end the zeroing between chunks.
#define ZEROING_CHUNK_SIZE (16 * MIB)

// mprotect can fail halfway.
static int undo_protection(struct address_space *space, struct page_range range) {
    space->is_lost |= !protection_restore(space, range);
    return -ENOMEM;
}

// A discarded page goes back to what the snapshot held, so it takes writing to make it zero. That
// waits until the guest could see it.
static bool zero_filled_pages(struct address_space *space, struct page_range range) {
    const struct extents *filled = &space->origin->filled;
    struct page_range part;
    for (struct page_range rest = range; extents_take(filled, &rest, &part);)
        if (!protection_expect_write(space, part))
            return false;
    if (!protection_set(space, range, PAGES_WRITABLE)) // part by part, each would be a mapping
        return false;
    while (!*space->ending && extents_take(filled, &range, &part)) {
        if (size_of(part) > ZEROING_CHUNK_SIZE)
            range.start = part.end = part.start + ZEROING_CHUNK_SIZE;
        memset(space->base + part.start, 0, size_of(part));
    }
    return true;
}

// Whatever is new to the guest in `range` must be zero.
static bool zero_new_pages(struct address_space *space, struct page_range range,
                           enum page_state state, unsigned new_states) {
    if (!is_among(state, CHARGED_PAGES) || !extents_meet(&space->origin->filled, range))
        return true;
    struct page_range run;
    for (struct page_range rest = range;
         regions_take_run(&space->regions, &rest, new_states, &run);)
        if (!zero_filled_pages(space, run))
            return false;
    return protection_set(space, range, state);
}

static int change(struct address_space *space, struct page_range range, enum page_state state,
                  bool discard) {
    unsigned states = regions_states(&space->regions, range);
    if (states & SEALED_PAGES)
        return -EPERM;
    struct edit edit;
    if (!regions_prepare(&space->regions, range, state, &edit) ||
        edit.new_count + memory_image_extra_mappings(space->origin) > space->max_count ||
        edit.new_charged > space->max_charged)
        return -ENOMEM;
    space->changed = span_of(space->changed, range);
    if (states != 1U << state && ((states | 1U << state) & READABLE_PAGES) &&
        !protection_set(space, range, state))
        return undo_protection(space, range);
    if (discard && (states & CHARGED_PAGES) &&
        madvise(space->base + range.start, size_of(range), MADV_DONTNEED) != 0)
        return undo_protection(space, range);
    if (!zero_new_pages(space, range, state, discard ? MUTABLE_PAGES : EMPTY_PAGES)) {
        space->is_lost = true;
        return -ENOMEM;
    }
    regions_commit(&space->regions, &edit);
    return 0;
}

int address_space_replace(struct address_space *space, struct page_range range,
                          enum page_state state) {
    return change(space, range, state, true);
}

static int check_mapped(const struct address_space *space, struct page_range range) {
    unsigned states = regions_states(&space->regions, range);
    if (states & SEALED_PAGES)
        return -EPERM;
    return is_among(PAGES_FREE, states) ? -ENOMEM : 0;
}

int address_space_protect(struct address_space *space, struct page_range range,
                          enum page_state state) {
    int error = check_mapped(space, range);
    if (error || is_among(state, CHARGED_PAGES))
        return error ? error : change(space, range, state, false);
    // Pages with contents stay charged, or a guest could fill the slot a little at a time.
    struct page_range piece;
    while (!error && regions_take_piece(&space->regions, &range, &piece, &state))
        if (is_among(state, CHARGED_PAGES))
            error = change(space, piece, PAGES_HIDDEN, false);
    return error;
}

int address_space_discard(struct address_space *space, struct page_range range) {
    int error = check_mapped(space, range);
    struct page_range piece;
    enum page_state state;
    while (!error && regions_take_piece(&space->regions, &range, &piece, &state)) {
        if (state == PAGES_RESERVED)
            continue;
        if (state == PAGES_HIDDEN || extents_meet(&space->origin->filled, piece))
            error = change(space, piece, state == PAGES_HIDDEN ? PAGES_RESERVED : state, true);
        else if (madvise(space->base + piece.start, size_of(piece), MADV_DONTNEED) != 0)
            error = -errno;
    }
    return error;
}
