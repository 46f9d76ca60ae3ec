// Waiting for files and for time.
#include "fuzz.h"

#include <poll.h>
#include <sys/epoll.h>
#include <sys/time.h>

#define THEME WAITING

static long events(void) {
    return SOME_OF(POLLIN, POLLIN, POLLOUT, POLLPRI, POLLRDHUP, POLLRDNORM);
}

static long poll_list(long *count) {
    struct pollfd list[MAX_DESCRIPTORS + 1];
    *count = below(ONE_IN(8) ? COUNT(list) + 1 : 5);
    for (long i = 0; i < *count; i++)
        list[i] =
            (struct pollfd){(int)(i < 5 ? descriptor(ANY) : below(20) - 1), (short)events(), 0};
    return place(list, *count * sizeof *list);
}

static long select_set(void) {
    uint64_t set[16] = {0};
    for (long count = below(4); count > 0; count--) {
        unsigned long number = descriptor(ANY);
        set[number / 64 % COUNT(set)] |= 1UL << number % 64;
    }
    return ONE_IN(4) ? 0 : place(set, sizeof set);
}

STEP(ppoll, 6) {
    long count, list = poll_list(&count);
    WAIT(ppoll, list, count, timeout(), MAYBE(signal_set()), 8);
}

WAITING_CALL(pselect6, 5, ONE_OF(8, 64, MAX_DESCRIPTORS, 1024), select_set(), select_set(),
             select_set(), timeout(), MAYBE(PLACE(long[2], MAYBE(signal_set()), 8)))

STEP(epoll_ctl, 16) {
    struct epoll_event event = {events() | SOME_OF(EPOLLET, EPOLLONESHOT, EPOLLEXCLUSIVE), {0}};
    long set = descriptor(EPOLL), number = descriptor(ANY);
    TRY(epoll_ctl, set, ONE_OF(EPOLL_CTL_ADD, EPOLL_CTL_ADD, EPOLL_CTL_MOD, EPOLL_CTL_DEL), number,
        place(&event, sizeof event));
}

#define EPOLL_WAIT(name, weight, ...)                                                              \
    STEP(name, weight) {                                                                           \
        long count = ONE_OF(1, 2, 8, 2000);                                                        \
        WAIT(name, descriptor(EPOLL), room(count * sizeof(struct epoll_event)), count,             \
             __VA_ARGS__);                                                                         \
    }
EPOLL_WAIT(epoll_pwait, 6, ONE_OF(0, 1, -1), MAYBE(signal_set()), 8)
EPOLL_WAIT(epoll_pwait2, 3, timeout(), MAYBE(signal_set()), 8)

WAITING_CALL(nanosleep, 1, timeout(), MAYBE(ROOM(struct timespec)))
WAITING_CALL(clock_nanosleep, 1, clock_id(), below(2), timeout(), MAYBE(ROOM(struct timespec)))

#ifdef __x86_64__
EPOLL_WAIT(epoll_wait, 1, ONE_OF(0, 1, -1))
WAITING_CALL(select, 2, MAX_DESCRIPTORS, select_set(), select_set(), select_set(),
             MAYBE(PLACE(struct timeval, 0, below(50))))

STEP(poll, 2) {
    long count, list = poll_list(&count);
    WAIT(poll, list, count, ONE_OF(0, 1, -1));
}
#endif
