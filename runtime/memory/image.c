#include "memory/image.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "error.h"
#include "memory/protection.h"
#include "sealed_file.h"

// A mapping is scarcer than a hole in a file, so an extent takes in this many zeros at each end.
#define MAX_ZEROS_AT_END (16 * MIB)

const struct extent *extents_take(const struct extents *extents, struct page_range *rest,
                                  struct page_range *part) {
    if (!size_of(*rest))
        return NULL;
    size_t low = 0, high = extents->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (extents->list[middle].range.end <= rest->start)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == extents->count || !size_of(overlap_of(extents->list[low].range, *rest)))
        return NULL;
    *part = overlap_of(extents->list[low].range, *rest);
    rest->start = part->end;
    return &extents->list[low];
}

static bool add_extent(struct extents *extents, struct page_range range, uint64_t offset) {
    if ((extents->count & (extents->count - 1)) == 0) { // it is full at each power of two
        struct extent *grown = reallocarray(extents->list, 2 * extents->count + 1, sizeof *grown);
        if (!grown)
            return false;
        extents->list = grown;
    }
    extents->list[extents->count++] = (struct extent){range, offset};
    return true;
}

void memory_image_destroy(struct memory_image *image) {
    regions_destroy(&image->regions);
    free(image->mapped.list);
    free(image->filled.list);
    if (image->view) {
        munmap((void *)image->view, image->view_size);
        close(image->file);
    }
}

// A module's --------------------------------------------------------------------------------------

static bool add_part(struct memory_image *image, const struct image_part *part) {
    struct page_range range = range_of_part(part);
    bool is_writable = part->protection & PROT_WRITE;
    if (part->is_zeroed)
        return regions_mark(&image->regions, range, is_writable ? PAGES_WRITABLE : PAGES_READABLE);
    if (!is_writable)
        return regions_mark(&image->regions, range, PAGES_CONSTANT);
    return regions_mark(&image->regions, range, PAGES_DATA) &&
           add_extent(&image->mapped, range, part->image_offset);
}

lfi_error *memory_image_of_module(struct memory_image *image, const struct slot_layout *layout,
                                  int file) {
    *image = (struct memory_image){.file = file};
    bool is_made = regions_init(&image->regions);
    for (uint32_t i = 0; is_made && i < layout->part_count; i++)
        is_made = add_part(image, &layout->parts[i]);
    struct page_range stack = {layout->stack_bottom, layout->stack_top};
    return is_made &&
                   regions_mark(&image->regions, (struct page_range){stack.start, HEAP_END},
                                PAGES_FREE) &&
                   regions_mark(&image->regions, stack, PAGES_WRITABLE)
               ? NULL
               : error_out_of_memory();
}

// A snapshot's ------------------------------------------------------------------------------------

struct source {
    const uint8_t *base;
    struct page_range dead;
};

static bool is_blank(const struct source *source, uint64_t page) {
    return (page >= source->dead.start && page < source->dead.end) ||
           is_all_zeros(source->base + page, getpagesize());
}

// Cuts from `rest` its first run of pages that are not blank, and all before it.
static bool take_filled(const struct source *source, struct page_range *rest,
                        struct page_range *filled) {
    while (size_of(*rest) && is_blank(source, rest->start))
        rest->start += getpagesize();
    filled->start = rest->start;
    while (size_of(*rest) && !is_blank(source, rest->start))
        rest->start += getpagesize();
    filled->end = rest->start;
    return size_of(*filled);
}

// Gives a run of variable pages one extent, unless it is all blank.
static bool plan_extent(struct memory_image *image, const struct source *source,
                        struct page_range run) {
    size_t first = image->filled.count;
    struct page_range filled, mapped = {0};
    for (struct page_range rest = run; take_filled(source, &rest, &filled);) {
        if (!add_extent(&image->filled, filled, 0))
            return false;
        mapped = span_of(mapped, filled);
    }
    if (!size_of(mapped))
        return true;
    if (mapped.start - run.start <= MAX_ZEROS_AT_END)
        mapped.start = run.start;
    if (run.end - mapped.end <= MAX_ZEROS_AT_END)
        mapped.end = run.end;
    uint64_t offset = image->view_size;
    image->view_size += size_of(mapped);
    for (size_t i = first; i < image->filled.count; i++)
        image->filled.list[i].offset = offset + (image->filled.list[i].range.start - mapped.start);
    return add_extent(&image->mapped, mapped, offset);
}

static lfi_error *fill_file(const struct memory_image *image, const uint8_t *base) {
    lfi_error *error = NULL;
    for (size_t i = 0; !error && i < image->filled.count; i++) {
        const struct extent *filled = &image->filled.list[i];
        error = sealed_file_write(image->file, base + filled->range.start, size_of(filled->range),
                                  filled->offset);
    }
    return error ? error : sealed_file_seal(image->file);
}

static lfi_error *copy_memory(struct memory_image *image, const struct source *source) {
    struct page_range rest = WHOLE_SLOT, run;
    while (regions_take_run(&image->regions, &rest, VARIABLE_PAGES, &run))
        if (!plan_extent(image, source, run))
            return error_out_of_memory();
    image->view_size += image->view_size ? 0 : getpagesize(); // nothing maps an empty file
    lfi_error *error = sealed_file_new("lfi-snapshot", image->view_size, &image->file);
    if (error)
        return error;
    error = fill_file(image, source->base);
    void *view = mmap(NULL, image->view_size, PROT_READ, MAP_PRIVATE, image->file, 0);
    if (view == MAP_FAILED) {
        error = error ? error : error_from_mapping("map the snapshot");
        close(image->file);
    } else {
        image->view = view;
    }
    return error;
}

lfi_error *memory_image_capture(struct memory_image *image, struct address_space *space,
                                struct page_range dead) {
    *image = (struct memory_image){0};
    if (!regions_copy(&image->regions, &space->regions))
        return error_out_of_memory();
    lfi_error *error = protection_show_hidden(space, true)
                           ? copy_memory(image, &(struct source){space->base, dead})
                           : error_from_mapping("read the guest's memory");
    protection_show_hidden(space, false);
    size_t mappings = image->regions.count + memory_image_extra_mappings(image);
    if (!error && mappings > space->budget->mappings.limit)
        return error_new(LFI_ERROR_USAGE,
                         "the snapshot's sandboxes would need an LFI_LIMIT_MAPPINGS of %zu",
                         mappings);
    return error;
}
