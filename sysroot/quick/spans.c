// strspn and strcspn, for small sets.
#include "general.h"
#include "vectors.h"

#include <string.h>

// A larger set is worth a table.
enum { LARGEST_SET = 12 };

// Reads aligned vectors, which never cross a page.
INLINE size_t span(const byte *start, const byte *set, bool is_inside) {
    size_t skipped = (uintptr_t)start % 16;
    for (const byte *at = start - skipped;; at += 16, skipped = 0) {
        bytes16 bytes = AT(const bytes16, at);
        bytes16 members = {0};
        for (size_t i = 0; set[i]; i++) {
            if (i == LARGEST_SET) {
                return (is_inside ? __general_strspn : __general_strcspn)((const char *)start,
                                                                          (const char *)set);
            }
            members |= bytes == set[i];
        }
        lane_mask stops = MASK16(is_inside ? members == 0 : (members != 0) | (bytes == 0));
        stops >>= skipped * BITS_PER_LANE;
        if (stops) {
            return at + skipped + first_lane(stops) - start;
        }
    }
}

EXPORT size_t strspn(const char *string, const char *set) {
    return span((const byte *)string, (const byte *)set, true);
}

EXPORT size_t strcspn(const char *string, const char *set) {
    return span((const byte *)string, (const byte *)set, false);
}
