// Each case leaves a library waiting for what will never come.
#include "../../embedding/hosts/cases.h"

#include <linux/futex.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/sysinfo.h>

static lfi_sandbox *sandbox;

static long memory_left(void) {
    map_at(sandbox, AREA, PAGE, RW);
    EQUAL(SYSTEM(sandbox, sysinfo, AREA + 256), 0);
    return load_word(sandbox, AREA + 256 + offsetof(struct sysinfo, freeram));
}

// Lets the case make its files, then starts the clock for its one call that waits.
#define WAIT(name, ...)                                                                            \
    ({                                                                                             \
        const long words[7] = {SYS_##name, __VA_ARGS__};                                           \
        OK(lfi_sandbox_set_limit(sandbox, LFI_LIMIT_NANOSECONDS, 20 * MILLISECOND));               \
        try_call(sandbox, "system_call", words, COUNT(words), NULL);                               \
    })

static void check_wait(lfi_error *(*wait)(void)) {
    sandbox = fresh();
    long memory = memory_left();
    int descriptors = count_descriptors();
    REFUSED(wait(), TIMEOUT);
    OK(lfi_sandbox_reset(sandbox));
    OK(lfi_sandbox_set_limit(sandbox, LFI_LIMIT_NANOSECONDS, 0));
    EQUAL(memory_left(), memory);
    EQUAL(count_descriptors(), descriptors);
    lfi_sandbox_free(sandbox);
}

#define WAIT_CASE(name, ...)                                                                       \
    static lfi_error *wait_##name(void) {                                                          \
        return __VA_ARGS__;                                                                        \
    }                                                                                              \
    CASE(name) {                                                                                   \
        check_wait(wait_##name);                                                                   \
    }

// The runtime's own file.
static int new_reader(void) {
    EQUAL(SYSTEM(sandbox, pipe2, AREA, 0), 0);
    return (int)load_word(sandbox, AREA);
}

// One of the host's.
static int new_timer(void) {
    return (int)SYSTEM(sandbox, timerfd_create, CLOCK_MONOTONIC, 0);
}

static long poll_set_of(int file) {
    struct pollfd entry = {file, POLLIN, 0};
    OK(lfi_sandbox_write(sandbox, AT(AREA), &entry, sizeof entry));
    return AREA;
}

static long epoll_of(int file) {
    long set = SYSTEM(sandbox, epoll_create1, 0);
    store_word(sandbox, AREA, EPOLLIN);
    EQUAL(SYSTEM(sandbox, epoll_ctl, set, EPOLL_CTL_ADD, file, AREA), 0);
    return set;
}

static long a_day(void) {
    store_word(sandbox, AREA, 24L * 60 * 60);
    return AREA;
}

WAIT_CASE(reading_a_pipe, WAIT(read, new_reader(), AREA, 1))
WAIT_CASE(reading_a_timer, WAIT(read, new_timer(), AREA, 8))
WAIT_CASE(polling_a_pipe, WAIT(ppoll, poll_set_of(new_reader()), 1))
WAIT_CASE(polling_a_timer, WAIT(ppoll, poll_set_of(new_timer()), 1))
WAIT_CASE(in_epoll_for_a_pipe, WAIT(epoll_pwait, epoll_of(new_reader()), AREA, 1, -1))
WAIT_CASE(in_epoll_for_a_timer, WAIT(epoll_pwait, epoll_of(new_timer()), AREA, 1, -1))
WAIT_CASE(on_a_futex, WAIT(futex, AREA, FUTEX_WAIT_PRIVATE, 0))
WAIT_CASE(sleeping, WAIT(nanosleep, a_day()))
