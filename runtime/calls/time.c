#include <sys/resource.h>
#include <sys/time.h>
#include <sys/times.h>

#include "calls/calls.h"
#include "clock.h"
#include "thread.h"

enum { NANOSECONDS_PER_MICROSECOND = 1000 };

static struct timeval to_timeval(int64_t nanoseconds) {
    struct timespec time = to_timespec(nanoseconds);
    return (struct timeval){time.tv_sec, time.tv_nsec / NANOSECONDS_PER_MICROSECOND};
}

void start_processor_clock(lfi_sandbox *sandbox) {
    sandbox->processor_clock.thread = this_thread->id;
    sandbox->processor_clock.thread_time = nanoseconds_on(CLOCK_THREAD_CPUTIME_ID);
}

// The guest's own processor time: the process's would count other threads' sandboxes. Reading the
// thread's costs more than a call, so a library's runs only from one reading to the next.
static int64_t guest_time(lfi_sandbox *sandbox) {
    struct processor_clock *clock = &sandbox->processor_clock, before = *clock;
    start_processor_clock(sandbox);
    if (clock->thread == before.thread && clock->thread_time > before.thread_time)
        clock->total += clock->thread_time - before.thread_time;
    return clock->total;
}

static bool is_processor_clock(clockid_t clock) {
    return clock == CLOCK_PROCESS_CPUTIME_ID || clock == CLOCK_THREAD_CPUTIME_ID;
}

// Negative numbers name the clocks of host processes and descriptors.
static bool is_served(clockid_t clock) {
    return clock >= CLOCK_REALTIME && clock <= CLOCK_BOOTTIME;
}

DEFINE_CALL(clock_gettime) {
    clockid_t clock = arg[0].integer;
    if (!is_served(clock))
        return -EINVAL;
    struct timespec now =
        to_timespec(is_processor_clock(clock) ? guest_time(sandbox) : nanoseconds_on(clock));
    return guest_write(sandbox, arg[1].pointer, &now, sizeof now);
}

DEFINE_CALL(clock_getres) {
    struct timespec resolution;
    if (!is_served(arg[0].integer) || clock_getres(arg[0].integer, &resolution) != 0)
        return -EINVAL;
    return guest_write_optional(sandbox, arg[1].pointer, &resolution, sizeof resolution);
}

DEFINE_CALL(gettimeofday) {
    struct timeval now = to_timeval(nanoseconds_on(CLOCK_REALTIME));
    struct timezone utc = {0};
    int error = guest_write_optional(sandbox, arg[0].pointer, &now, sizeof now);
    return error ? error : guest_write_optional(sandbox, arg[1].pointer, &utc, sizeof utc);
}

long sleep_until(const lfi_sandbox *sandbox, clockid_t clock, struct timespec deadline) {
    int error;
    do
        error = clock_nanosleep(clock, TIMER_ABSTIME, &deadline, NULL);
    while (error == EINTR && !sandbox_is_ending(sandbox));
    return -error;
}

// No guest sees a sleep interrupted, so the time remaining is never written.
static long sleep_on(const lfi_sandbox *sandbox, clockid_t clock, int flags, lfi_ptr request) {
    struct timespec time;
    if (guest_read(sandbox, &time, request, sizeof time) != 0)
        return -EFAULT;
    if (time.tv_sec < 0 || time.tv_nsec < 0 || time.tv_nsec >= NANOSECONDS_PER_SECOND)
        return -EINVAL;
    if (flags & TIMER_ABSTIME)
        return sleep_until(sandbox, clock, time);
    if (clock == CLOCK_REALTIME) // setting that clock does not change an interval
        clock = CLOCK_MONOTONIC;
    struct timespec deadline = to_timespec(nanoseconds_on(clock) + time.tv_nsec);
    if (__builtin_add_overflow(deadline.tv_sec, time.tv_sec, &deadline.tv_sec))
        deadline.tv_sec = INT64_MAX;
    return sleep_until(sandbox, clock, deadline);
}

DEFINE_CALL(nanosleep) {
    return sleep_on(sandbox, CLOCK_MONOTONIC, 0, arg[0].pointer);
}

DEFINE_CALL(clock_nanosleep) {
    clockid_t clock = arg[0].integer;
    if (!is_served(clock) || is_processor_clock(clock))
        return -EINVAL;
    return sleep_on(sandbox, clock, arg[1].integer, arg[2].pointer);
}

DEFINE_CALL(getrusage) {
    struct rusage usage = {0};
    if (arg[0].integer == RUSAGE_SELF || arg[0].integer == RUSAGE_THREAD)
        usage.ru_utime = to_timeval(guest_time(sandbox));
    else if (arg[0].integer != RUSAGE_CHILDREN)
        return -EINVAL;
    return guest_write(sandbox, arg[1].pointer, &usage, sizeof usage);
}

DEFINE_CALL(times) {
    const int64_t tick = NANOSECONDS_PER_SECOND / CLOCK_TICKS_PER_SECOND;
    struct tms usage = {.tms_utime = guest_time(sandbox) / tick};
    int error = guest_write_optional(sandbox, arg[0].pointer, &usage, sizeof usage);
    return error ? error : nanoseconds_on(CLOCK_MONOTONIC) / tick;
}
