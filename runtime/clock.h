#ifndef LFI_CLOCK_H
#define LFI_CLOCK_H

#include <stdint.h>
#include <time.h>

enum { NANOSECONDS_PER_SECOND = 1000000000 };

static inline int64_t nanoseconds_on(clockid_t clock) {
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return now.tv_sec * NANOSECONDS_PER_SECOND + now.tv_nsec;
}

static inline struct timespec to_timespec(int64_t nanoseconds) {
    return (struct timespec){nanoseconds / NANOSECONDS_PER_SECOND,
                             nanoseconds % NANOSECONDS_PER_SECOND};
}

#endif
