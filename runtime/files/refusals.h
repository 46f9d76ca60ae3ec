// The last few paths that a guest was refused, so that its user can learn what to grant.
#ifndef LFI_REFUSALS_H
#define LFI_REFUSALS_H

#include "lfi.h"

enum { MAX_REFUSALS = 16 };

struct refusals {
    struct refusal {
        char *path;
        lfi_refusal why;
    } latest[MAX_REFUSALS]; // latest first, no two alike
    size_t count;
};

// `open_flags` is 0 for a call other than open.
void refusals_note(struct refusals *refusals, const char *path, lfi_refusal why, int open_flags);
void refusals_clear(struct refusals *refusals);

#endif
