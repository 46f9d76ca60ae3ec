// What the lookups of all a sandbox's tasks share: see files/place.c.
#ifndef LFI_PLACE_TRAFFIC_H
#define LFI_PLACE_TRAFFIC_H

#include <stdint.h>

struct place_traffic {
    unsigned busy;
    unsigned moves;       // counts the renames of directories
    int64_t next_move_at; // no sooner, on CLOCK_MONOTONIC
};

#endif
