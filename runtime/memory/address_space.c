#include "memory/address_space.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

#include "memory/protection.h"
#include "memory/races.h"
#include "sandbox.h"

// A deadline can end the zeroing between chunks.
#define ZEROING_CHUNK_SIZE (16 * MIB)

void address_space_lose(struct address_space *space) {
    space->is_lost = true;
    sandbox_end(CONTAINER(space->ending, lfi_sandbox, ending.kind), ENDED_BY_HOST_FAILURE, 0);
}

// The bill ----------------------------------------------------------------------------------------

static uint64_t mappings_for(const struct address_space *space, size_t region_count) {
    return region_count + memory_image_extra_mappings(space->origin) +
           MAPPINGS_PER_GRAFT * space->grafts.count + space->file_copies.count;
}

void address_space_unbill(struct address_space *space) {
    allowance_return(&space->budget->bytes, space->billed_bytes);
    allowance_return(&space->budget->mappings, space->billed_mappings);
    space->billed_bytes = space->billed_mappings = 0;
}

void address_space_bill(struct address_space *space) {
    address_space_unbill(space);
    space->budget->bytes.used += space->billed_bytes =
        space->regions.charged - space->grafts.prepaid;
    space->budget->mappings.used += space->billed_mappings =
        mappings_for(space, space->regions.count);
}

static bool is_within(const struct allowance *allowance, uint64_t old, uint64_t new) {
    return new <= old || allowance_has(allowance, new - old);
}

// Changes -----------------------------------------------------------------------------------------

static int prepare(struct address_space *space, struct page_range range, enum page_state state,
                   uint64_t prepaid, size_t more_grafts, struct edit *edit) {
    if (regions_states(&space->regions, range) & SEALED_PAGES)
        return -EPERM;
    return regions_prepare(&space->regions, range, state, edit) &&
                   is_within(&space->budget->mappings, space->billed_mappings,
                             mappings_for(space, edit->new_count) +
                                 MAPPINGS_PER_GRAFT * more_grafts) &&
                   is_within(&space->budget->bytes, space->billed_bytes,
                             edit->new_charged - prepaid)
               ? 0
               : -ENOMEM;
}

static void commit(struct address_space *space, const struct edit *edit) {
    regions_commit(&space->regions, edit);
    address_space_bill(space);
}

// mprotect can fail halfway.
static int undo_protection(struct address_space *space, struct page_range range) {
    if (!protection_restore(space, range))
        address_space_lose(space);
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

// No page that it discards is shared.
static int change(struct address_space *space, struct page_range range, enum page_state state,
                  bool discard) {
    struct edit edit;
    int error = prepare(space, range, state, space->grafts.prepaid, 0, &edit);
    if (error)
        return error;
    unsigned states = regions_states(&space->regions, range);
    space->changed = span_of(space->changed, range);
    if (states != 1U << state && ((states | 1U << state) & READABLE_PAGES) &&
        !protection_set(space, range, state))
        return undo_protection(space, range);
    if (discard && (states & CHARGED_PAGES) &&
        madvise(space->base + range.start, size_of(range), MADV_DONTNEED) != 0)
        return undo_protection(space, range);
    if (!zero_new_pages(space, range, state, discard ? MUTABLE_PAGES : EMPTY_PAGES)) {
        address_space_lose(space);
        return -ENOMEM;
    }
    commit(space, &edit);
    return 0;
}

// Grafts `source` in. Its pages end up in `state`, which is among EMPTY_PAGES if it has no file.
static int graft(struct address_space *space, const struct graft *source, enum page_state state) {
    struct edit edit;
    uint64_t prepaid;
    size_t more = grafts_foresee(&space->grafts, source, &prepaid);
    int error = prepare(space, source->range, state, prepaid, more, &edit);
    if (!error)
        error = grafts_add(space, source, protection_of_state(state));
    if (error)
        return error;
    space->changed = span_of(space->changed, source->range);
    commit(space, &edit);
    return 0;
}

int address_space_replace(struct address_space *space, struct page_range range,
                          enum page_state state) {
    if (regions_states(&space->regions, range) & SEALED_PAGES)
        return -EPERM;
    struct graft part;
    for (struct page_range rest = range; grafts_take_shared(&space->grafts, &rest, &part);) {
        int error = graft(space, &(struct graft){.range = part.range}, PAGES_FREE);
        if (error)
            return error;
    }
    return change(space, range, state, true);
}

int address_space_share(struct address_space *space, const struct graft *source,
                        enum page_state state) {
    if (state == PAGES_WRITABLE && !source->may_write)
        return -EACCES;
    if (!protection_simplify(space) || (state == PAGES_WRITABLE && !races_allow(space, true)))
        return -ENOMEM;
    return graft(space, source, state == PAGES_RESERVED ? PAGES_HIDDEN : state);
}

static int check_mapped(const struct address_space *space, struct page_range range) {
    unsigned states = regions_states(&space->regions, range);
    if (states & SEALED_PAGES)
        return -EPERM;
    return is_among(PAGES_FREE, states) ? -ENOMEM : 0;
}

static int prepare_to_write(struct address_space *space, struct page_range range) {
    struct graft part;
    while (grafts_take_shared(&space->grafts, &range, &part)) {
        if (!part.may_write)
            return -EACCES;
        if (!races_allow(space, true))
            return -ENOMEM;
    }
    return 0;
}

int address_space_protect(struct address_space *space, struct page_range range,
                          enum page_state state) {
    int error = check_mapped(space, range);
    if (!error && state == PAGES_WRITABLE)
        error = prepare_to_write(space, range);
    if (error || is_among(state, CHARGED_PAGES))
        return error ? error : change(space, range, state, false);
    // Pages with contents stay charged, or a guest could fill the slot a little at a time.
    struct page_range piece;
    while (!error && regions_take_piece(&space->regions, &range, &piece, &state))
        if (is_among(state, CHARGED_PAGES))
            error = change(space, piece, PAGES_HIDDEN, false);
    return error;
}

static int discard_private(struct address_space *space, struct page_range range) {
    int error = 0;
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

// Shared pages keep their contents.
int address_space_discard(struct address_space *space, struct page_range range) {
    int error = check_mapped(space, range);
    struct page_range private;
    while (!error && grafts_take_private(&space->grafts, &range, &private))
        error = discard_private(space, private);
    return error;
}
