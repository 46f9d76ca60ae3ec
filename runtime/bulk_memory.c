#include "bulk_memory.h"

#include <sys/mman.h>
#include <unistd.h>

// Below this, small pages are quicker than a huge one that is mostly unused.
#define LEAST_BULK_SIZE (256 * KIB)

static uint8_t *map(size_t size, int flags) {
    uint8_t *start =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);
    return start == MAP_FAILED ? NULL : start;
}

struct bulk_memory bulk_memory_reserve(size_t least, size_t most) {
    size_t size = align_up(most, HUGE_PAGE_SIZE) + HUGE_PAGE_SIZE;
    uint8_t *start = least >= LEAST_BULK_SIZE ? map(size, MAP_NORESERVE) : NULL;
    if (!start)
        return (struct bulk_memory){0};
    madvise(start, size, MADV_HUGEPAGE);
    size_t misaligned = -(uintptr_t)start % HUGE_PAGE_SIZE;
    if (misaligned)
        munmap(start, misaligned);
    return (struct bulk_memory){start + misaligned, start + size};
}

void bulk_memory_finish(struct bulk_memory *bulk) {
    if (bulk->next != bulk->end)
        munmap(bulk->next, bulk->end - bulk->next);
    *bulk = (struct bulk_memory){0};
}

uint8_t *bulk_memory_take(struct bulk_memory *bulk, size_t size) {
    size_t page = getpagesize();
    size = align_up(size, page);
    uint8_t *start = bulk->next;
    if (size + page < (size_t)(bulk->end - start)) {
        madvise(start, size, MADV_POPULATE_WRITE); // Linux 5.14
        // A process that is out of mappings cannot unmap the middle of one, so each copy has its
        // own.
        if (munmap(start + size, page) == 0) {
            bulk->next += size + page;
            return start;
        }
        bulk_memory_finish(bulk);
    }
    return map(size, MAP_POPULATE);
}

// This advice splits a huge page that it covers in part.
void bulk_memory_trim(uint8_t *start, size_t size) {
    madvise(start + align_down(size - 1, getpagesize()), getpagesize(), MADV_COLD);
}
