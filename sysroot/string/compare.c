// memcmp, bcmp, strcmp, strncmp, and the last two without regard to case.
#include "vectors.h"

#include <string.h>
#include <strings.h>

// Always a constant, so each gets its own code.
enum kind { MEMORY, STRING, CASELESS_STRING };

// In musl's locales, only ASCII has capitals of one byte.
INLINE byte byte_at(enum kind kind, const byte *at) {
    return kind == CASELESS_STRING && (byte)(*at - 'A') < 26 ? *at + ('a' - 'A') : *at;
}

INLINE bytes16 vector_at(enum kind kind, const byte *at) {
    bytes16 bytes = AT(const bytes16, at);
    return kind == CASELESS_STRING ? bytes + ((bytes - 'A' < 26) & ('a' - 'A')) : bytes;
}

INLINE int difference(enum kind kind, const byte *left, const byte *right, size_t at) {
    return byte_at(kind, left + at) - byte_at(kind, right + at);
}

// The size is above 64. The last line overlaps the one before it.
INLINE int compare_lines(const byte *left, const byte *right, size_t size) {
    size_t at = 0;
    while (at < size - 64 &&
           !ANY64(AT(const bytes64, left + at) != AT(const bytes64, right + at))) {
        at += 64;
    }
    at = at < size - 64 ? at : size - 64;
    uint64_t differs = MASK64(AT(const bytes64, left + at) != AT(const bytes64, right + at));
    return differs ? difference(MEMORY, left, right, at + __builtin_ctzll(differs)) : 0;
}

WIDEST(int, compare_long, (const byte *left, const byte *right, size_t size), (left, right, size),
       compare_lines(left, right, size))

// Compares up to `limit` bytes, and reads no page that a loop over single bytes would not.
INLINE int compare(const byte *left, const byte *right, size_t limit, enum kind kind) {
    for (size_t at = 0; at < limit;) {
        if (__builtin_expect(
                bytes_left_in_page(left + at) >= 16 && bytes_left_in_page(right + at) >= 16, 1)) {
            bytes16 ours = vector_at(kind, left + at);
            bytes16 differs = ours != vector_at(kind, right + at);
            lane_mask stops = MASK16(kind == MEMORY ? differs : differs | (ours == 0));
            if (stops) {
                at += first_lane(stops);
                return at < limit ? difference(kind, left, right, at) : 0;
            }
            at += 16;
        } else if (difference(kind, left, right, at) || (kind != MEMORY && left[at] == 0)) {
            return difference(kind, left, right, at);
        } else {
            at++;
        }
    }
    return 0;
}

static int compare_memory(const void *left, const void *right, size_t size) {
    return size > 64 ? compare_long(left, right, size) : compare(left, right, size, MEMORY);
}

EXPORT __attribute__((alias("compare_memory"))) int memcmp(const void *, const void *, size_t);
EXPORT __attribute__((alias("compare_memory"))) int bcmp(const void *, const void *, size_t);

EXPORT int strcmp(const char *left, const char *right) {
    return compare((const byte *)left, (const byte *)right, SIZE_MAX, STRING);
}

EXPORT int strncmp(const char *left, const char *right, size_t limit) {
    return compare((const byte *)left, (const byte *)right, limit, STRING);
}

EXPORT int strcasecmp(const char *left, const char *right) {
    return compare((const byte *)left, (const byte *)right, SIZE_MAX, CASELESS_STRING);
}

EXPORT int strncasecmp(const char *left, const char *right, size_t limit) {
    return compare((const byte *)left, (const byte *)right, limit, CASELESS_STRING);
}

EXPORT int strcasecmp_l(const char *left, const char *right, locale_t locale) {
    (void)locale;
    return strcasecmp(left, right);
}

EXPORT int strncasecmp_l(const char *left, const char *right, size_t limit, locale_t locale) {
    (void)locale;
    return strncasecmp(left, right, limit);
}
