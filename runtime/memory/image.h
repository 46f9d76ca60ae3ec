// What a slot's memory starts as: a module's own, or a snapshot's.
#ifndef LFI_MEMORY_IMAGE_H
#define LFI_MEMORY_IMAGE_H

#include "layout.h"
#include "lfi.h"
#include "memory/regions.h"

#define WHOLE_SLOT ((struct page_range){0, SLOT_SIZE})

// Variable pages that are mapped, copy on write, from the file. All the others start as zeros.
struct extent {
    struct page_range range;
    uint64_t offset;
};

struct memory_image {
    struct regions regions;
    struct extent *extents; // ascending
    size_t extent_count;
    int file;            // sealed
    const uint8_t *view; // a snapshot's, of all its file, which it owns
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

// Cuts from `rest` its first part that lies in an extent, and all before it. Returns that extent.
const struct extent *memory_image_take_backed(const struct memory_image *image,
                                              struct page_range *rest, struct page_range *part);

static inline bool memory_image_backs_any(const struct memory_image *image,
                                          struct page_range range) {
    struct page_range part;
    return memory_image_take_backed(image, &range, &part);
}

#endif
