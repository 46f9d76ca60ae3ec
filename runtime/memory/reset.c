// There are two ways to reset. Wiping hands every private page back to the kernel, so each request
// pays for a system call and for a fault on each page that it writes. Copying keeps the pages that
// earlier requests wrote, and puts the snapshot's bytes back in them, which costs a fiftieth of a
// fault and needs no call. But first it has to learn which they are, by a signal for each.
//
// So a slot wipes until it has been reused a few times. It then copies, and learns afresh now and
// then, so that one large request does not slow all the later ones. If its guests write too much it
// goes back to wiping, for twice as long each time.
#include "memory/reset.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "engine.h"
#include "error.h"
#include "memory/protection.h"
#include "sandbox.h"

enum { LEAST_WIPES = 2, MOST_WIPES = 4096 };
#define COPYING_BEFORE_LEARNING_AFRESH (1 * GIB)

// Loading -----------------------------------------------------------------------------------------

static bool map_from(const struct address_space *space, struct page_range range, int protection,
                     int file, uint64_t offset) {
    return mmap(space->base + range.start, size_of(range), protection,
                MAP_PRIVATE | MAP_FIXED | MAP_NORESERVE, file, (off_t)offset) != MAP_FAILED;
}

// So far, extents are writable and the rest is inaccessible.
static bool protect_piece(struct address_space *space, struct page_range piece,
                          enum page_state state) {
    struct page_range rest = piece, backed = {0};
    extents_take(&space->origin->mapped, &rest, &backed);
    bool is_right = is_among(state, WRITABLE_PAGES)
                        ? size_of(backed) == size_of(piece)
                        : !size_of(backed) && !is_among(state, READABLE_PAGES);
    return is_right || !is_among(state, MUTABLE_PAGES) || protection_set(space, piece, state);
}

static lfi_error *map_constants(struct address_space *space) {
    const struct slot_layout *layout = &space->module->layout;
    uint8_t *copy = module_take_first_copy(space->module);
    int file = -1;
    lfi_error *error = copy ? NULL : module_share_constants(space->module, &file);
    for (uint32_t i = 0; i < layout->part_count; i++) {
        const struct image_part *part = &layout->parts[i];
        if (!part_is_constant(part))
            continue;
        if (error && copy)
            munmap(copy + part->image_offset, part->size);
        if (!error && !(copy ? graft_mapping(space, copy + part->image_offset, range_of_part(part))
                             : map_from(space, range_of_part(part), part->protection, file,
                                        part->image_offset)))
            error = error_from_mapping("map the program");
    }
    return error;
}

static bool map_variables(struct address_space *space) {
    const struct memory_image *origin = space->origin;
    for (size_t i = 0; i < origin->mapped.count; i++)
        if (!map_from(space, origin->mapped.list[i].range, PROT_READ | PROT_WRITE, origin->file,
                      origin->mapped.list[i].offset))
            return false;
    struct page_range rest = WHOLE_SLOT, piece;
    enum page_state state;
    while (regions_take_piece(&space->regions, &rest, &piece, &state))
        if (!protect_piece(space, piece, state))
            return false;
    return true;
}

lfi_error *address_space_init(struct address_space *space, lfi_sandbox *sandbox, lfi_module *module,
                              const struct memory_image *origin) {
    *space = (struct address_space){.origin = origin,
                                    .budget = &sandbox->budget,
                                    .ending = &sandbox->ending.kind,
                                    .wipes_wanted = LEAST_WIPES};
    lfi_error *error = engine_take_slot(module->engine, &space->base);
    if (error)
        return error;
    space->module = module;
    space->pointer_base = module_is_stores_only(module) ? (uintptr_t)space->base : 0;
    if (!regions_copy(&space->regions, &origin->regions))
        return error_out_of_memory();
    error = map_constants(space);
    return error || map_variables(space) ? error : error_from_mapping("map the program");
}

void address_space_destroy(struct address_space *space) {
    grafts_clear(&space->grafts);
    regions_destroy(&space->regions);
    regions_destroy(&space->file_copies);
    if (space->written)
        written_pages_clear(space->written);
    free(space->written);
    if (space->module && !space->may_have_hole)
        engine_return_slot(space->module->engine, space->base);
}

// Resetting ---------------------------------------------------------------------------------------

static bool wipe(const struct address_space *space) {
    struct page_range rest = WHOLE_SLOT, run;
    while (regions_take_run(&space->regions, &rest, MUTABLE_PAGES, &run))
        if (madvise(space->base + run.start, size_of(run), MADV_DONTNEED) != 0)
            return false;
    return true;
}

// Returns where all of the range came from, if that was one place.
static const uint8_t *copy_from_origin(const struct address_space *space, struct page_range range) {
    const struct memory_image *origin = space->origin;
    const uint8_t *source = NULL;
    struct page_range rest = range, part = {0};
    uint64_t next = range.start;
    for (const struct extent *extent; (extent = extents_take(&origin->filled, &rest, &part));) {
        source = origin->view + extent->offset + (part.start - extent->range.start);
        memset(space->base + next, 0, part.start - next);
        memcpy(space->base + part.start, source, size_of(part));
        next = part.end;
    }
    memset(space->base + next, 0, range.end - next);
    return size_of(part) == size_of(range) ? source : NULL;
}

// A page that is not writable now can have been written only if its state has changed, and an
// empty one has been discarded since.
static bool copy_range(struct address_space *space, struct page_range range,
                       const uint8_t **source) {
    struct page_range rest = range, piece;
    enum page_state state;
    while (regions_take_piece(&space->regions, &rest, &piece, &state)) {
        if (!is_among(state, VARIABLE_PAGES))
            continue;
        if (!is_among(state, WRITABLE_PAGES)) {
            piece = overlap_of(piece, space->changed);
            if (!protection_set(space, piece, PAGES_WRITABLE))
                return false;
        }
        const uint8_t *found = copy_from_origin(space, piece);
        if (size_of(piece) == size_of(range) && !size_of(space->changed))
            *source = found;
    }
    return true;
}

static bool copy_written_pages(struct address_space *space) {
    struct written_pages *written = space->written;
    for (size_t i = 0; i < written->count; i++) {
        struct page_range range = written->ranges[i];
        if (written->sources[i] && !size_of(space->changed))
            memcpy(space->base + range.start, written->sources[i], size_of(range));
        else if (!copy_range(space, range, &written->sources[i]))
            return false;
    }
    return true;
}

static bool undo_changes(struct address_space *space) {
    if (!size_of(space->changed))
        return true;
    if (!regions_copy(&space->regions, &space->origin->regions) ||
        !protection_restore(space, space->changed))
        return false;
    space->changed = (struct page_range){0};
    return true;
}

static bool reset(struct address_space *space) {
    if (protection_tracks_writes(space)) {
        space->bytes_copied += space->written->size;
        if (space->bytes_copied < COPYING_BEFORE_LEARNING_AFRESH)
            return copy_written_pages(space) && undo_changes(space);
        space->wipes = space->wipes_wanted = LEAST_WIPES;
    }
    if (!wipe(space) || !undo_changes(space))
        return false;
    if (!space->origin->view || ++space->wipes < space->wipes_wanted ||
        (!protection_tracks_writes(space) && !written_pages_have_room()))
        return true;
    space->bytes_copied = space->wipes = 0;
    space->wipes_wanted *= space->wipes_wanted < MOST_WIPES ? 2 : 1;
    if (!space->written)
        space->written = calloc(1, sizeof *space->written);
    return !space->written || protection_track_writes(space);
}

bool address_space_reset(struct address_space *space) {
    space->file_copies.count = 0;
    space->is_lost = space->is_lost || !reset(space);
    return !space->is_lost;
}
