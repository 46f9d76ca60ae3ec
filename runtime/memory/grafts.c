#include "memory/grafts.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "engine.h"
#include "error.h"
#include "files/descriptors.h"
#include "memory/address_space.h"

// The index of the first that ends after `address`.
static size_t first_after(const struct grafts *grafts, uint64_t address) {
    size_t low = 0, high = grafts->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (grafts->list[middle].range.end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static struct graft part_of(struct graft graft, struct page_range range) {
    range = overlap_of(graft.range, range);
    graft.offset += range.start - graft.range.start;
    graft.range = range;
    return graft;
}

bool grafts_take_shared(const struct grafts *grafts, struct page_range *rest, struct graft *part) {
    for (size_t i = first_after(grafts, rest->start);
         size_of(*rest) && i < grafts->count && grafts->list[i].range.start < rest->end; i++) {
        if (grafts->list[i].file) {
            *part = part_of(grafts->list[i], *rest);
            rest->start = part->range.end;
            return true;
        }
    }
    return false;
}

bool grafts_take_private(const struct grafts *grafts, struct page_range *rest,
                         struct page_range *part) {
    struct graft shared;
    while (size_of(*rest)) {
        *part = *rest;
        if (grafts_take_shared(grafts, rest, &shared))
            part->end = shared.range.start;
        else
            rest->start = rest->end;
        if (size_of(*part))
            return true;
    }
    return false;
}

// Grafts [first, last) give way to `pieces`: the new one, and what is left of those at its ends.
struct splice {
    size_t first, last, count;
    struct graft pieces[3];
};

static struct splice plan(const struct grafts *grafts, const struct graft *added) {
    struct splice splice = {.first = first_after(grafts, added->range.start)};
    splice.last = splice.first;
    while (splice.last < grafts->count && grafts->list[splice.last].range.start < added->range.end)
        splice.last++;
    bool meets = splice.last > splice.first;
    if (meets && grafts->list[splice.first].range.start < added->range.start)
        splice.pieces[splice.count++] =
            part_of(grafts->list[splice.first], (struct page_range){0, added->range.start});
    splice.pieces[splice.count++] = *added;
    if (meets && grafts->list[splice.last - 1].range.end > added->range.end)
        splice.pieces[splice.count++] = part_of(grafts->list[splice.last - 1],
                                                (struct page_range){added->range.end, SLOT_SIZE});
    return splice;
}

size_t grafts_foresee(const struct grafts *grafts, const struct graft *added, uint64_t *prepaid) {
    struct splice splice = plan(grafts, added);
    *prepaid = grafts->prepaid + (added->is_prepaid ? size_of(added->range) : 0);
    for (size_t i = splice.first; i < splice.last; i++)
        if (grafts->list[i].is_prepaid)
            *prepaid -= size_of(overlap_of(grafts->list[i].range, added->range));
    size_t removed = splice.last - splice.first;
    return splice.count > removed ? splice.count - removed : 0;
}

static void record(struct grafts *grafts, const struct graft *added) {
    struct splice splice = plan(grafts, added);
    grafts_foresee(grafts, added, &grafts->prepaid);
    for (size_t i = 0; i < splice.count; i++)
        if (splice.pieces[i].file)
            splice.pieces[i].file->references++;
    for (size_t i = splice.first; i < splice.last; i++)
        if (grafts->list[i].file)
            open_file_release(grafts->list[i].file);
    struct graft *first = &grafts->list[splice.first];
    memmove(first + splice.count, &grafts->list[splice.last],
            (grafts->count - splice.last) * sizeof *first);
    memcpy(first, splice.pieces, splice.count * sizeof *first);
    grafts->count += splice.count - (splice.last - splice.first);
}

// Linux checks what it can before it unmaps the destination. If it fails after that, the hole lies
// far below where it puts the host's mappings, and the guest is stopped at once.
bool graft_mapping(struct address_space *space, void *mapping, struct page_range range) {
    size_t size = size_of(range);
    if (mremap(mapping, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, space->base + range.start) !=
        MAP_FAILED)
        return true;
    space->may_have_hole |= !has_failed_cleanly(space->base + range.start, size);
    address_space_lose(space);
    munmap(mapping, size);
    return false;
}

int grafts_add(struct address_space *space, const struct graft *added, int protection) {
    struct grafts *grafts = &space->grafts;
    struct graft *grown = reallocarray(grafts->list, grafts->count + 2, sizeof *grown);
    if (!grown)
        return -ENOMEM;
    grafts->list = grown;
    size_t size = size_of(added->range);
    void *mapping = added->file ? mmap(NULL, size, protection, MAP_SHARED, added->file->host,
                                       (off_t)added->offset)
                                : engine_reserve_piece(size);
    if (mapping == MAP_FAILED)
        return -errno;
    if (!graft_mapping(space, mapping, added->range))
        return -ENOMEM;
    record(grafts, added);
    return 0;
}

void grafts_clear(struct grafts *grafts) {
    for (size_t i = 0; i < grafts->count; i++)
        if (grafts->list[i].file)
            open_file_release(grafts->list[i].file);
    free(grafts->list);
    *grafts = (struct grafts){0};
}
