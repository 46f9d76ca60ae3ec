// The ways to run out. Each has a series of points, from the scarcest.
#ifndef SHORTAGES_H
#define SHORTAGES_H

#include <stdbool.h>
#include <stddef.h>

struct shortage {
    const char *name;
    void (*begin)(const struct shortage *shortage, long point);
    void (*end)(const struct shortage *shortage);
    int which;
    bool is_real;
    // Once, before any trial. Returns whether this build and this machine allow it.
    bool (*prepare)(void);
};
extern const struct shortage shortages[];
extern const size_t shortage_count;

// Whether a request has been refused on purpose.
bool has_refused(void);
// Appends each place in the executable that a trial has refused to the file `refused`.
void share_refused_sites(void);
void write_refused_sites(void);

#endif
