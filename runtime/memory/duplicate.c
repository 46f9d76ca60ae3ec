#include "memory/duplicate.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "arch.h"
#include "memory/races.h"
#include "memory/touched_pages.h"

// Past this many pages, one system call beats a fault or a memset for each.
enum { LONG_RUN = 16 };
enum { CHANGEABLE = MUTABLE_PAGES & ~(1 << PAGES_DATA) };

// Keeps whatever contents it can, for duplicate_contents to overwrite.
static bool take_state(struct address_space *copy, struct page_range range, enum page_state state) {
    struct page_range piece;
    enum page_state old;
    while (regions_take_piece(&copy->regions, &range, &piece, &old)) {
        bool keeps = is_among(old, CHARGED_PAGES) && is_among(state, CHARGED_PAGES);
        if (old != state &&
            (keeps ? address_space_protect : address_space_replace)(copy, piece, state))
            return false;
    }
    return true;
}

bool duplicate_mappings(struct address_space *copy, const struct address_space *source) {
    bool is_raced = false;
    struct page_range rest = WHOLE_SLOT, private, piece;
    enum page_state state;
    while (grafts_take_private(&source->grafts, &rest, &private))
        while (regions_take_piece(&source->regions, &private, &piece, &state))
            if (is_among(state, CHANGEABLE) &&
                !take_state(copy, piece, is_among(state, CHARGED_PAGES) ? PAGES_WRITABLE : state))
                return false;
    struct graft shared, part;
    for (rest = WHOLE_SLOT; grafts_take_shared(&source->grafts, &rest, &shared);) {
        while (regions_take_piece(&source->regions, &shared.range, &piece, &state)) {
            grafts_take_shared(&source->grafts, &piece, &part);
            if (address_space_share(copy, &part, state) != 0)
                return false;
            is_raced |= state == PAGES_WRITABLE;
        }
    }
    if (source->file_copies.count == 0)
        copy->file_copies.count = 0;
    else if (!regions_copy(&copy->file_copies, &source->file_copies))
        return false;
    return races_allow(copy, is_raced);
}

// Contents ----------------------------------------------------------------------------------------

enum need { NOTHING, ZEROS, BYTES, BYTES_IN_NEW_PAGE };

static bool satisfy(enum need need, uint8_t *to, const uint8_t *from, size_t size) {
    bool is_long = size >= LONG_RUN * (size_t)getpagesize();
    if (need == ZEROS && is_long)
        return madvise(to, size, MADV_DONTNEED) == 0;
    if (need == ZEROS)
        memset(to, 0, size);
    if (need == BYTES_IN_NEW_PAGE && is_long)
        madvise(to, size, MADV_POPULATE_WRITE); // Linux 5.14
    return need < BYTES || arch_copy(to, from, size);
}

// An untouched page holds zeros, or else `is_from_file`, and then it holds the same in both slots.
static bool copy_chunk(uint8_t *to, const uint8_t *from, size_t count, bool is_from_file,
                       int touched_pages) {
    uint64_t old[MAX_TOUCHED_PAGES], new[MAX_TOUCHED_PAGES];
    if (!touched_pages_read(touched_pages, to, count, old) ||
        !touched_pages_read(touched_pages, from, count, new))
        return false;
    size_t page = getpagesize(), start = 0;
    enum need run = NOTHING;
    for (size_t i = 0; i <= count; i++) {
        enum need need = NOTHING;
        if (i < count && is_touched(new[i]))
            need = is_touched(old[i]) ? BYTES : BYTES_IN_NEW_PAGE;
        else if (i < count && is_touched(old[i]))
            need = is_from_file ? BYTES : ZEROS;
        if (need == run)
            continue;
        if (!satisfy(run, to + start * page, from + start * page, (i - start) * page))
            return false;
        start = i;
        run = need;
    }
    return true;
}

// For when Linux cannot say which pages differ. Zeros must not cost the copy any memory.
static bool copy_chunk_by_looking(uint8_t *to, const uint8_t *from, size_t count,
                                  bool is_from_file) {
    size_t page = getpagesize();
    if (is_from_file)
        return arch_copy(to, from, count * page);
    if (madvise(to, count * page, MADV_DONTNEED) != 0)
        return false;
    for (size_t done = 0; done < count * page;) {
        uint8_t bytes[4 * KIB];
        if (!arch_copy(bytes, from + done, sizeof bytes))
            return false;
        if (!is_all_zeros(bytes, sizeof bytes))
            memcpy(to + done, bytes, sizeof bytes);
        done += sizeof bytes;
    }
    return true;
}

static bool copy_piece(struct address_space *copy, const struct address_space *source,
                       struct page_range piece, bool is_data, int touched_pages) {
    const uint64_t chunk_size = MAX_TOUCHED_PAGES * (uint64_t)getpagesize();
    for (; size_of(piece) && !*copy->ending; piece.start += chunk_size) {
        struct page_range chunk =
            overlap_of(piece, (struct page_range){0, piece.start + chunk_size});
        uint8_t *to = copy->base + chunk.start;
        const uint8_t *from = source->base + chunk.start;
        size_t count = size_of(chunk) / getpagesize();
        // A snapshot's pages differ from the module's even untouched.
        bool must_look =
            touched_pages < 0 ||
            (source->origin->view && (is_data || extents_meet(&source->origin->filled, chunk)));
        if (!(must_look ? copy_chunk_by_looking(to, from, count, is_data)
                        : copy_chunk(to, from, count, is_data, touched_pages)))
            return false;
        if (chunk.end == piece.end)
            return true;
    }
    return false;
}

bool duplicate_contents(struct address_space *copy, const struct address_space *source,
                        int touched_pages) {
    struct page_range rest = WHOLE_SLOT, private, piece;
    enum page_state state;
    while (grafts_take_private(&copy->grafts, &rest, &private))
        while (regions_take_piece(&source->regions, &private, &piece, &state))
            if (is_among(state, VARIABLE_PAGES) &&
                !copy_piece(copy, source, piece, state == PAGES_DATA, touched_pages))
                return false;
    return true;
}

bool duplicate_protection(struct address_space *copy, const struct address_space *source) {
    struct page_range rest = WHOLE_SLOT, private, piece;
    enum page_state state;
    while (grafts_take_private(&copy->grafts, &rest, &private))
        while (regions_take_piece(&source->regions, &private, &piece, &state))
            if ((state == PAGES_READABLE || state == PAGES_HIDDEN) &&
                address_space_protect(copy, piece, state == PAGES_HIDDEN ? PAGES_RESERVED : state))
                return false;
    return true;
}
