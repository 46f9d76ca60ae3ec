#include "memory/written_pages.h"

#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

#include "layout.h"

// Written pages stay in memory between requests, and each range can cost two mappings.
#define MAX_SLOT_SIZE (64 * MIB)
#define MAX_PROCESS_SIZE (256 * MIB)
enum { MAX_PROCESS_RANGES = 4096 };

static _Atomic uint64_t process_size, process_ranges;

bool written_pages_have_room(void) {
    return process_size <= MAX_PROCESS_SIZE / 4 * 3 && process_ranges <= MAX_PROCESS_RANGES / 4 * 3;
}

bool written_pages_hold(const struct written_pages *written, struct page_range range) {
    for (size_t i = 0; i < written->count; i++)
        if (written->ranges[i].end >= range.end)
            return written->ranges[i].start <= range.start;
    return false;
}

// A range that is being filled in order grows by a quarter at a time, which saves most faults.
static struct page_range look_ahead(const struct written_pages *written, struct page_range range) {
    struct page_range wider = range;
    for (size_t i = 0; i < written->count; i++) {
        uint64_t step = align_down(size_of(written->ranges[i]) / 4, getpagesize());
        if (written->ranges[i].end == range.start)
            wider.end += step;
        if (written->ranges[i].start == range.end)
            wider.start -= step < wider.start ? step : wider.start;
    }
    return overlap_of(wider, (struct page_range){EDGE_SIZE, HEAP_END});
}

static void insert(struct written_pages *written, struct page_range range) {
    size_t first = 0;
    while (first < written->count && written->ranges[first].end < range.start)
        first++;
    size_t last = first;
    for (; last < written->count && written->ranges[last].start <= range.end; last++) {
        range = span_of(range, written->ranges[last]);
        written->size -= size_of(written->ranges[last]);
    }
    memmove(&written->ranges[first + 1], &written->ranges[last],
            (written->count - last) * sizeof range);
    written->ranges[first] = range;
    written->count = written->count + 1 - (last - first);
    written->size += size_of(range);
}

static struct page_range narrowest_gap(const struct written_pages *written) {
    struct page_range narrowest = {0, SLOT_SIZE};
    for (size_t i = 1; i < written->count; i++) {
        struct page_range gap = {written->ranges[i - 1].end, written->ranges[i].start};
        if (size_of(gap) < size_of(narrowest))
            narrowest = gap;
    }
    return narrowest;
}

bool written_pages_add(struct written_pages *written, struct page_range *range) {
    uint64_t old_size = written->size, old_count = written->count;
    memset((void *)written->sources, 0, sizeof written->sources);
    *range = look_ahead(written, *range);
    insert(written, *range);
    if (written->count > MAX_WRITTEN_RANGES) {
        struct page_range gap = narrowest_gap(written);
        insert(written, gap);
        *range = span_of(*range, gap);
    }
    uint64_t size = process_size += written->size - old_size;
    uint64_t ranges = process_ranges += written->count - old_count;
    return written->size <= MAX_SLOT_SIZE && size <= MAX_PROCESS_SIZE &&
           ranges <= MAX_PROCESS_RANGES;
}

void written_pages_clear(struct written_pages *written) {
    process_size -= written->size;
    process_ranges -= written->count;
    written->size = written->count = 0;
}
