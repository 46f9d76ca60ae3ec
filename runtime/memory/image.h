// What a slot's memory starts as: a module's own, or a snapshot's.
#ifndef LFI_MEMORY_IMAGE_H
#define LFI_MEMORY_IMAGE_H

#include "layout.h"
#include "lfi.h"
#include "memory/regions.h"

#define WHOLE_SLOT ((struct page_range){0, SLOT_SIZE})

static inline struct page_range range_of_part(const struct image_part *part) {
    return (struct page_range){part->address, (uint64_t)part->address + part->size};
}

// Pages whose first contents are in the image's file.
struct extent {
    struct page_range range;
    uint64_t offset;
};

struct extents {
    struct extent *list; // ascending
    size_t count;
};

// Cuts from `rest` its first part that lies in an extent, and all before it. Returns that extent.
const struct extent *extents_take(const struct extents *extents, struct page_range *rest,
                                  struct page_range *part);

static inline bool extents_meet(const struct extents *extents, struct page_range range) {
    struct page_range part;
    return extents_take(extents, &range, &part);
}

static inline bool is_all_zeros(const uint8_t *bytes, size_t size) {
    return bytes[0] == 0 && memcmp(bytes, bytes + 1, size - 1) == 0;
}

struct memory_image {
    struct regions regions;
    struct extents mapped; // copy on write. All other variable pages are anonymous.
    struct extents filled; // a snapshot's: the parts of those that are not zeros
    int file;              // sealed
    const uint8_t *view;   // a snapshot's, of all its file, which it owns
    size_t view_size;
};

lfi_error *memory_image_of_module(struct memory_image *image, const struct slot_layout *layout,
                                  int file);

// Leaves out `dead`, which then starts as zeros.
struct address_space;
lfi_error *memory_image_capture(struct memory_image *image, struct address_space *space,
                                struct page_range dead);

// Also after a failure, if the image started as zeros.
void memory_image_destroy(struct memory_image *image);

// A snapshot's extents stay separate mappings, whatever becomes of the regions around them.
static inline size_t memory_image_extra_mappings(const struct memory_image *image) {
    return image->view ? 2 * image->mapped.count : 0;
}

#endif
