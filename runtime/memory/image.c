#include "memory/image.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "error.h"
#include "memory/protection.h"
#include "sealed_file.h"

// An extent takes in zeros up to this long, since a mapping is scarcer than a hole in a file.
#define MAX_ZEROS_IN_EXTENT (16 * MIB)

const struct extent *memory_image_take_backed(const struct memory_image *image,
                                              struct page_range *rest, struct page_range *part) {
    size_t low = 0, high = image->extent_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (image->extents[middle].range.end <= rest->start)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == image->extent_count || !size_of(overlap_of(image->extents[low].range, *rest)))
        return NULL;
    *part = overlap_of(image->extents[low].range, *rest);
    rest->start = part->end;
    return &image->extents[low];
}

static bool add_extent(struct memory_image *image, struct page_range range, uint64_t offset) {
    struct extent *grown = reallocarray(image->extents, image->extent_count + 1, sizeof *grown);
    if (!grown)
        return false;
    image->extents = grown;
    grown[image->extent_count++] = (struct extent){range, offset};
    return true;
}

void memory_image_destroy(struct memory_image *image) {
    regions_destroy(&image->regions);
    free(image->extents);
    if (image->view) {
        munmap((void *)image->view, image->view_size);
        close(image->file);
    }
}

// A module's --------------------------------------------------------------------------------------

static bool mark(struct memory_image *image, struct page_range range, enum page_state state) {
    struct edit edit;
    if (!regions_prepare(&image->regions, range, state, &edit))
        return false;
    regions_commit(&image->regions, &edit);
    return true;
}

static bool add_part(struct memory_image *image, const struct image_part *part) {
    struct page_range range = {part->address, (uint64_t)part->address + part->size};
    bool is_writable = part->protection & PROT_WRITE;
    if (part->is_zeroed)
        return mark(image, range, is_writable ? PAGES_WRITABLE : PAGES_READABLE);
    if (!is_writable)
        return mark(image, range, PAGES_CONSTANT);
    return mark(image, range, PAGES_DATA) && add_extent(image, range, part->image_offset);
}

lfi_error *memory_image_of_module(struct memory_image *image, const struct slot_layout *layout,
                                  int file) {
    *image = (struct memory_image){.file = file};
    bool is_made = regions_init(&image->regions);
    for (uint32_t i = 0; is_made && i < layout->part_count; i++)
        is_made = add_part(image, &layout->parts[i]);
    struct page_range stack = {layout->stack_bottom, layout->stack_top};
    return is_made && mark(image, (struct page_range){stack.start, HEAP_END}, PAGES_FREE) &&
                   mark(image, stack, PAGES_WRITABLE)
               ? NULL
               : error_out_of_memory();
}

// A snapshot's ------------------------------------------------------------------------------------

struct source {
    const uint8_t *base;
    struct page_range dead;
};

static bool is_blank(const struct source *source, uint64_t page) {
    const uint8_t *bytes = source->base + page;
    return (page >= source->dead.start && page < source->dead.end) ||
           (bytes[0] == 0 && memcmp(bytes, bytes + 1, getpagesize() - 1) == 0);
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

static bool plan_extents(struct memory_image *image, const struct source *source,
                         struct page_range run) {
    struct page_range filled;
    for (struct page_range rest = run; take_filled(source, &rest, &filled);) {
        if (filled.start - run.start <= MAX_ZEROS_IN_EXTENT)
            filled.start = run.start;
        if (run.end - filled.end <= MAX_ZEROS_IN_EXTENT)
            rest.start = filled.end = run.end;
        run.start = filled.end;
        struct extent *last = image->extent_count ? &image->extents[image->extent_count - 1] : NULL;
        if (last && last->range.end == filled.start)
            last->range.end = filled.end;
        else if (!add_extent(image, filled, image->view_size))
            return false;
        image->view_size += size_of(filled);
    }
    return true;
}

static lfi_error *fill_file(struct memory_image *image, const struct source *source, int file) {
    lfi_error *error = NULL;
    for (size_t i = 0; i < image->extent_count; i++) {
        const struct extent *extent = &image->extents[i];
        struct page_range rest = extent->range, filled;
        while (!error && take_filled(source, &rest, &filled))
            error = sealed_file_write(file, source->base + filled.start, size_of(filled),
                                      extent->offset + (filled.start - extent->range.start));
    }
    return error ? error : sealed_file_seal(file);
}

static lfi_error *copy_memory(struct memory_image *image, const struct source *source) {
    struct page_range rest = WHOLE_SLOT, run;
    while (regions_take_run(&image->regions, &rest, VARIABLE_PAGES, &run))
        if (!plan_extents(image, source, run))
            return error_out_of_memory();
    image->view_size += image->view_size ? 0 : getpagesize(); // nothing maps an empty file
    lfi_error *error = sealed_file_new("lfi-snapshot", image->view_size, &image->file);
    if (error)
        return error;
    error = fill_file(image, source, image->file);
    void *view = mmap(NULL, image->view_size, PROT_READ, MAP_PRIVATE, image->file, 0);
    if (view == MAP_FAILED) {
        error = error ? error : error_from_mapping("map the snapshot");
        close(image->file);
    } else {
        image->view = view;
    }
    return error;
}

static bool set_hidden_pages(struct address_space *space, enum page_state state) {
    bool is_set = true;
    struct page_range rest = WHOLE_SLOT, run;
    while (regions_take_run(&space->regions, &rest, 1 << PAGES_HIDDEN, &run))
        is_set &= protection_set(space, run, state);
    return is_set;
}

lfi_error *memory_image_capture(struct memory_image *image, struct address_space *space,
                                struct page_range dead) {
    *image = (struct memory_image){0};
    if (!regions_copy(&image->regions, &space->regions))
        return error_out_of_memory();
    lfi_error *error = set_hidden_pages(space, PAGES_READABLE)
                           ? copy_memory(image, &(struct source){space->base, dead})
                           : error_from_mapping("read the guest's memory");
    if (!set_hidden_pages(space, PAGES_HIDDEN) && !error)
        error = error_from_mapping("protect the guest's memory");
    return error;
}
