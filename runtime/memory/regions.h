// The record of what each page of a slot is for. Nothing here touches the slot.
#ifndef LFI_REGIONS_H
#define LFI_REGIONS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum page_state {
    // A guest cannot change these three.
    PAGES_GUARD,    // the edges and the stack's gap
    PAGES_CONSTANT, // the text, the target map and the program's constants
    PAGES_DATA,     // its initialised data
    PAGES_FREE,     // not mapped, as far as the guest knows
    PAGES_RESERVED, // PROT_NONE and empty
    // A guest's own pages, with contents.
    PAGES_HIDDEN, // PROT_NONE
    PAGES_READABLE,
    PAGES_WRITABLE,
};

// Sets of states, in which state n is bit n.
enum {
    SEALED_PAGES = 1 << PAGES_GUARD | 1 << PAGES_CONSTANT | 1 << PAGES_DATA,
    EMPTY_PAGES = 1 << PAGES_FREE | 1 << PAGES_RESERVED,
    WRITABLE_PAGES = 1 << PAGES_DATA | 1 << PAGES_WRITABLE,
    READABLE_PAGES = WRITABLE_PAGES | 1 << PAGES_CONSTANT | 1 << PAGES_READABLE,
    CHARGED_PAGES = READABLE_PAGES | 1 << PAGES_HIDDEN, // these count against the memory limit
    VARIABLE_PAGES = CHARGED_PAGES & ~(1 << PAGES_CONSTANT),
    // What a reset or a snapshot may touch.
    MUTABLE_PAGES = VARIABLE_PAGES | EMPTY_PAGES,
};

static inline bool is_among(enum page_state state, unsigned states) {
    return states >> state & 1;
}

// Within a slot, with start <= end. Whatever changes memory takes whole pages.
struct page_range {
    uint64_t start;
    uint64_t end;
};

static inline uint64_t size_of(struct page_range range) {
    return range.end - range.start;
}

// Empty if they do not meet.
static inline struct page_range overlap_of(struct page_range a, struct page_range b) {
    uint64_t start = a.start > b.start ? a.start : b.start, end = a.end < b.end ? a.end : b.end;
    return (struct page_range){start, end > start ? end : start};
}

// The least range that holds both. `a` may be empty.
static inline struct page_range span_of(struct page_range a, struct page_range b) {
    if (a.start == a.end)
        return b;
    return (struct page_range){a.start < b.start ? a.start : b.start,
                               a.end > b.end ? a.end : b.end};
}

// A region ends where the next begins. Neighbours differ in state.
struct region {
    uint32_t start;
    enum page_state state;
};

struct regions {
    struct region *list; // ascending; the first and the last are guards
    size_t count;
    size_t capacity;
    uint64_t charged; // bytes
};

// These two fail only for want of memory. A copy reuses the room that `regions` has.
bool regions_init(struct regions *regions); // all one guard
bool regions_copy(struct regions *regions, const struct regions *source);
void regions_destroy(struct regions *regions);

// Cuts from the front of `rest` the longest piece that has one state.
bool regions_take_piece(const struct regions *regions, struct page_range *rest,
                        struct page_range *piece, enum page_state *state);
// Cuts from `rest` its first longest run of pages in `states`, and all before it.
bool regions_take_run(const struct regions *regions, struct page_range *rest, unsigned states,
                      struct page_range *run);

// The set of states that occur in the range.
unsigned regions_states(const struct regions *regions, struct page_range range);
bool regions_find_free(const struct regions *regions, uint64_t size, struct page_range *range);

// Regions [first, last) give way to `added`.
struct edit {
    size_t first;
    size_t last;
    struct region added[2];
    size_t added_count;
    size_t new_count;
    uint64_t new_charged;
};

// Makes room, so that regions_commit cannot fail. `range` is between the edges.
bool regions_prepare(struct regions *regions, struct page_range range, enum page_state state,
                     struct edit *edit);
void regions_commit(struct regions *regions, const struct edit *edit);
// Both at once.
bool regions_mark(struct regions *regions, struct page_range range, enum page_state state);

#endif
