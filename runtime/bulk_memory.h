// Memory for copies of a program, which are filled from end to end. Linux takes as long to give out
// and take back 40 small pages as one huge page, so small ones would double the time to load.
#ifndef LFI_BULK_MEMORY_H
#define LFI_BULK_MEMORY_H

#include "layout.h"

// Room in which neighbouring copies share huge pages. It may be empty.
struct bulk_memory {
    uint8_t *next, *end;
};

// For copies that take about `least` bytes in all, or more, up to `most`.
struct bulk_memory bulk_memory_reserve(size_t least, size_t most);
// Gives up the room that was not taken.
void bulk_memory_finish(struct bulk_memory *bulk);

// Returns zeroed, writable pages for munmap to free, or NULL with errno set. Where there is no
// room left they are small ones.
uint8_t *bulk_memory_take(struct bulk_memory *bulk, size_t size);

// Linux frees the unmapped rest of a huge page only when it is short of memory. This has it do so
// now, for the one in which a copy ends.
void bulk_memory_trim(uint8_t *start, size_t size);

#endif
