// strstr by a vector search for the needle's first two bytes.
#include "general.h"
#include "vectors.h"

#include <string.h>

// The first place that has those two bytes, or the string's end.
static const byte *find_pair(const byte *at, byte first, byte second) {
    for (;;) {
        for (size_t left = bytes_left_in_page(at); left > 16; left -= 16, at += 16) {
            bytes16 bytes = AT(const bytes16, at);
            lane_mask stops =
                MASK16(((bytes == first) & (AT(const bytes16, at + 1) == second)) | (bytes == 0));
            if (stops) {
                return at + first_lane(stops);
            }
        }
        if (!at[0] || (at[0] == first && at[1] == second)) {
            return at;
        }
        at++;
    }
}

char *strstr(const char *haystack, const char *needle) {
    if (!needle[0] || !needle[1]) {
        return needle[0] ? strchr(haystack, needle[0]) : (char *)haystack;
    }
    enum { COST_OF_A_TRY = 8, ALLOWANCE = 256 };
    size_t cost = 0;
    for (const char *at = haystack;; at++) {
        at = (const char *)find_pair((const byte *)at, needle[0], needle[1]);
        if (!*at) {
            return NULL;
        }
        size_t same = 2;
        while (needle[same] && at[same] == needle[same]) {
            same++;
        }
        if (!needle[same]) {
            return (char *)at;
        }
        // Many near misses would take quadratic time. musl's search is linear.
        cost += COST_OF_A_TRY + same;
        if (cost > ALLOWANCE + (size_t)(at - haystack)) {
            return __general_strstr(at, needle);
        }
    }
}
