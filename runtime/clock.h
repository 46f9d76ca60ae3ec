#ifndef LFI_CLOCK_H
#define LFI_CLOCK_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/time.h>
#include <time.h>

enum { MICROSECOND = 1000, MILLISECOND = 1000000, NANOSECONDS_PER_SECOND = 1000000000 };
#define NEVER INT64_MAX

static inline int64_t nanoseconds_on(clockid_t clock) {
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return now.tv_sec * NANOSECONDS_PER_SECOND + now.tv_nsec;
}

static inline struct timespec to_timespec(int64_t nanoseconds) {
    return (struct timespec){nanoseconds / NANOSECONDS_PER_SECOND,
                             nanoseconds % NANOSECONDS_PER_SECOND};
}

static inline struct timeval to_timeval(int64_t nanoseconds) {
    struct timespec time = to_timespec(nanoseconds);
    return (struct timeval){time.tv_sec, time.tv_nsec / MICROSECOND};
}

// Negative if Linux would refuse it. Beyond a century it stops growing, so sums cannot overflow.
static inline int64_t from_timespec(struct timespec time) {
    const int64_t century = INT64_C(100) * 366 * 24 * 60 * 60;
    if (time.tv_sec < 0 || time.tv_nsec < 0 || time.tv_nsec >= NANOSECONDS_PER_SECOND)
        return -1;
    return (time.tv_sec < century ? time.tv_sec : century) * NANOSECONDS_PER_SECOND + time.tv_nsec;
}

static inline int64_t earlier(int64_t a, int64_t b) {
    return a < b ? a : b;
}

// On CLOCK_MONOTONIC, and never 0. `time` is an interval, or else a time on `clock`.
static inline int64_t deadline_of(int64_t time, clockid_t clock, bool is_absolute) {
    if (is_absolute && clock != CLOCK_MONOTONIC)
        time -= nanoseconds_on(clock);
    if (!is_absolute || clock != CLOCK_MONOTONIC)
        time += nanoseconds_on(CLOCK_MONOTONIC);
    return time > 0 ? time : 1;
}

static inline int64_t time_until(int64_t deadline) {
    int64_t left = deadline - nanoseconds_on(CLOCK_MONOTONIC);
    return left > 0 ? left : 0;
}

#endif
