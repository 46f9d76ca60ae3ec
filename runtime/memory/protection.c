#include "memory/protection.h"

#include <sys/mman.h>
#include <unistd.h>

#include "layout.h"

static bool protect(const struct address_space *space, struct page_range range, int protection) {
    return !size_of(range) || mprotect(space->base + range.start, size_of(range), protection) == 0;
}

// As in engine.c, the pieces of an extent merge again only if it was written before it was split.
// Until then all of it is writable. Writing costs pages, so most sandboxes never do.
static void let_extents_merge(struct address_space *space) {
    for (size_t i = 0; i < space->origin->mapped.count; i++) {
        volatile uint8_t *byte = space->base + space->origin->mapped.list[i].range.start;
        *byte = *byte;
    }
    space->extents_can_merge = true;
}

bool protection_set(struct address_space *space, struct page_range range, enum page_state state) {
    if (!space->extents_can_merge && extents_meet(&space->origin->mapped, range))
        let_extents_merge(space);
    if (!is_among(state, WRITABLE_PAGES) || !protection_tracks_writes(space))
        return protect(space, range, protection_of_state(state));
    for (size_t i = 0; i < space->written->count; i++) {
        struct page_range written = overlap_of(range, space->written->ranges[i]);
        if (!size_of(written))
            continue;
        if (!protect(space, (struct page_range){range.start, written.start}, PROT_READ) ||
            !protect(space, written, PROT_READ | PROT_WRITE))
            return false;
        range.start = written.end;
    }
    return protect(space, range, PROT_READ);
}

// Data and bss share a mapping, which taking them one at a time would split.
static bool protect_writable(struct address_space *space, struct page_range range) {
    for (struct page_range run; regions_take_run(&space->regions, &range, WRITABLE_PAGES, &run);)
        if (!protection_set(space, run, PAGES_WRITABLE))
            return false;
    return true;
}

bool protection_restore(struct address_space *space, struct page_range range) {
    struct page_range piece;
    enum page_state state;
    while (regions_take_piece(&space->regions, &range, &piece, &state))
        if (is_among(state, MUTABLE_PAGES) && !protection_set(space, piece, state))
            return false;
    return true;
}

static bool start_or_stop_tracking(struct address_space *space, bool is_kept) {
    written_pages_clear(space->written);
    space->written->is_kept = is_kept;
    return protect_writable(space, WHOLE_SLOT);
}

bool protection_track_writes(struct address_space *space) {
    return start_or_stop_tracking(space, true) || start_or_stop_tracking(space, false);
}

bool protection_expect_write(struct address_space *space, struct page_range bytes) {
    if (!protection_tracks_writes(space) || written_pages_hold(space->written, bytes))
        return true;
    struct page_range range = {align_down(bytes.start, getpagesize()),
                               align_up(bytes.end, getpagesize())};
    if (written_pages_add(space->written, &range) &&
        space->written->size <= space->budget->bytes.limit && protect_writable(space, range))
        return true;
    // Stopping mostly merges mappings, so it may work when the process has none left.
    return protection_simplify(space);
}

bool protection_simplify(struct address_space *space) {
    if (!space->extents_can_merge)
        let_extents_merge(space);
    if (protection_tracks_writes(space) && !start_or_stop_tracking(space, false))
        address_space_lose(space);
    return !space->is_lost;
}

bool protection_show_hidden(struct address_space *space, bool is_shown) {
    bool is_set = true;
    struct page_range rest = WHOLE_SLOT, run;
    while (regions_take_run(&space->regions, &rest, 1 << PAGES_HIDDEN, &run))
        is_set &= protection_set(space, run, is_shown ? PAGES_READABLE : PAGES_HIDDEN);
    if (!is_set && !is_shown)
        address_space_lose(space);
    return is_set;
}

bool protection_excuse_fault(struct address_space *space, uint64_t address) {
    struct page_range byte = {address, address + 1};
    return protection_tracks_writes(space) && !written_pages_hold(space->written, byte) &&
           (regions_states(&space->regions, byte) & WRITABLE_PAGES) &&
           protection_expect_write(space, byte);
}
