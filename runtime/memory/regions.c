#include "memory/regions.h"

#include <stdlib.h>
#include <string.h>

#include "layout.h"

static bool make_room(struct regions *regions, size_t count) {
    if (count <= regions->capacity)
        return true;
    struct region *grown = reallocarray(regions->list, 2 * count, sizeof *grown);
    if (!grown)
        return false;
    regions->list = grown;
    regions->capacity = 2 * count;
    return true;
}

bool regions_init(struct regions *regions) {
    *regions = (struct regions){0};
    return regions_copy(regions,
                        &(struct regions){.list = &(struct region){0, PAGES_GUARD}, .count = 1});
}

bool regions_copy(struct regions *regions, const struct regions *source) {
    if (!make_room(regions, source->count))
        return false;
    memcpy(regions->list, source->list, source->count * sizeof *source->list);
    regions->count = source->count;
    regions->charged = source->charged;
    return true;
}

void regions_destroy(struct regions *regions) {
    free(regions->list);
}

static size_t index_at(const struct regions *regions, uint64_t address) {
    size_t low = 0, high = regions->count;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        if (regions->list[middle].start <= address)
            low = middle;
        else
            high = middle;
    }
    return low;
}

static uint64_t end_of(const struct regions *regions, size_t index) {
    return index + 1 < regions->count ? regions->list[index + 1].start : SLOT_SIZE;
}

bool regions_take_piece(const struct regions *regions, struct page_range *rest,
                        struct page_range *piece, enum page_state *state) {
    if (rest->start == rest->end)
        return false;
    size_t index = index_at(regions, rest->start);
    uint64_t end = end_of(regions, index);
    *piece = (struct page_range){rest->start, end < rest->end ? end : rest->end};
    *state = regions->list[index].state;
    rest->start = piece->end;
    return true;
}

bool regions_take_run(const struct regions *regions, struct page_range *rest, unsigned states,
                      struct page_range *run) {
    *run = (struct page_range){0};
    struct page_range piece;
    enum page_state state;
    while (regions_take_piece(regions, rest, &piece, &state)) {
        if (is_among(state, states))
            *run = span_of(*run, piece);
        else if (size_of(*run))
            break;
    }
    return size_of(*run);
}

unsigned regions_states(const struct regions *regions, struct page_range range) {
    unsigned states = 0;
    struct page_range piece;
    enum page_state state;
    while (regions_take_piece(regions, &range, &piece, &state))
        states |= 1U << state;
    return states;
}

bool regions_find_free(const struct regions *regions, uint64_t size, struct page_range *range) {
    for (size_t i = 0; i < regions->count; i++) {
        uint64_t start = regions->list[i].start;
        if (regions->list[i].state == PAGES_FREE && end_of(regions, i) - start >= size) {
            *range = (struct page_range){start, start + size};
            return true;
        }
    }
    return false;
}

bool regions_prepare(struct regions *regions, struct page_range range, enum page_state state,
                     struct edit *edit) {
    size_t before = index_at(regions, range.start - 1), after = index_at(regions, range.end);
    *edit = (struct edit){.first = before + 1, .last = after + 1};
    if (regions->list[before].state != state)
        edit->added[edit->added_count++] = (struct region){range.start, state};
    if (regions->list[after].state != state)
        edit->added[edit->added_count++] = (struct region){range.end, regions->list[after].state};
    edit->new_count = regions->count - (edit->last - edit->first) + edit->added_count;
    edit->new_charged = regions->charged + (is_among(state, CHARGED_PAGES) ? size_of(range) : 0);
    for (struct page_range run; regions_take_run(regions, &range, CHARGED_PAGES, &run);)
        edit->new_charged -= size_of(run);
    return make_room(regions, edit->new_count);
}

void regions_commit(struct regions *regions, const struct edit *edit) {
    struct region *first = &regions->list[edit->first];
    memmove(first + edit->added_count, &regions->list[edit->last],
            (regions->count - edit->last) * sizeof *first);
    memcpy(first, edit->added, edit->added_count * sizeof *first);
    regions->count = edit->new_count;
    regions->charged = edit->new_charged;
}

bool regions_mark(struct regions *regions, struct page_range range, enum page_state state) {
    struct edit edit;
    if (!regions_prepare(regions, range, state, &edit))
        return false;
    regions_commit(regions, &edit);
    return true;
}
