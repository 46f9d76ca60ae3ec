// Poll, select and epoll. In a sandbox a pipe is the runtime's own, and a FIFO is the host's.
#include "unix.h"

#include <poll.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/timerfd.h>

static char buffer[MIB];
static void *volatile unmapped = (void *)16;

static Pipe new_fifo(void) {
    int reader = open("fifo", O_RDONLY | O_NONBLOCK), writer = open("fifo", O_WRONLY);
    CHECK(reader >= 0 && writer >= 0);
    return (Pipe){reader, writer};
}

#define FOR_BOTH_KINDS(name)                                                                       \
    static void name(Pipe);                                                                        \
    CASE(name##_with_a_pipe) {                                                                     \
        name(new_pipe());                                                                          \
    }                                                                                              \
    CASE(name##_with_a_fifo) {                                                                     \
        name(new_fifo());                                                                          \
    }                                                                                              \
    static void name(Pipe p)

static int events_of(int descriptor) {
    struct pollfd entry = {descriptor, POLLIN | POLLOUT, -1};
    int ready = poll(&entry, 1, 0);
    EQUAL(ready, entry.revents != 0);
    return entry.revents;
}

static void control(int set, int operation, int descriptor, uint32_t events) {
    struct epoll_event event = {events, {.u64 = ~(uint64_t)descriptor}};
    SUCCEEDS(epoll_ctl(set, operation, descriptor, &event));
}

static int epoll_of(int descriptor, uint32_t events) {
    int set = epoll_create1(0);
    control(set, EPOLL_CTL_ADD, descriptor, events);
    return set;
}

// The set's one event is about `descriptor`. Gives 0 if it has none.
static uint32_t event_in(int set, int descriptor, int timeout) {
    struct epoll_event events[2] = {0};
    int count = epoll_wait(set, events, 2, timeout);
    CHECK(count == 0 || (count == 1 && events[0].data.u64 == ~(uint64_t)descriptor));
    return events[0].events;
}

// Each waits until `a` or `b` can be read, and gives that one, 0 on a timeout, or -1.

static int by_poll(int a, int b, struct timespec *time, const sigset_t *mask) {
    struct pollfd entries[] = {{a, POLLIN, 0}, {b, POLLIN, 0}};
    long ready = syscall(SYS_ppoll, entries, 2, time, mask, 8);
    return ready == 1 ? entries[entries[1].revents != 0].fd : (int)ready;
}

static int by_select(int a, int b, struct timespec *time, const sigset_t *mask) {
    fd_set set = {0};
    FD_SET(a, &set);
    FD_SET(b, &set);
    long ready = syscall(SYS_pselect6, FD_SETSIZE, &set, NULL, NULL, time, (long[]){(long)mask, 8});
    CHECK(ready < 0 || FD_ISSET(a, &set) + FD_ISSET(b, &set) == ready);
    return ready == 1 ? FD_ISSET(a, &set) ? a : b : (int)ready;
}

static int by_epoll(int a, int b, struct timespec *time, const sigset_t *mask) {
    int set = epoll_of(a, EPOLLIN);
    control(set, EPOLL_CTL_ADD, b, EPOLLIN);
    struct epoll_event events[2];
    long ready = syscall(SYS_epoll_pwait2, set, events, 2, time, mask, 8);
    close(set);
    return ready == 1 ? (int)~events[0].data.u64 : (int)ready;
}

static int by_polling_an_epoll(int a, int b, struct timespec *time, const sigset_t *mask) {
    int set = epoll_of(a, EPOLLIN), ready = by_poll(set, b, time, mask);
    close(set);
    return ready == set ? a : ready;
}

static int (*const ways[])(int, int, struct timespec *,
                           const sigset_t *) = {by_poll, by_select, by_epoll, by_polling_an_epoll};

FOR_BOTH_KINDS(either_file_ends_a_wait) {
    Pipe pipes[] = {p, new_pipe()};
    EACH(way, ways)
        EACH(chosen, pipes) {
            pid_t child = FORK(nap(), send_byte(chosen->writer));
            EQUAL((*way)(pipes[0].reader, pipes[1].reader, NULL, NULL), chosen->reader);
            await_byte(chosen->reader);
            EQUAL(reap(child), 0);
        }
}

FOR_BOTH_KINDS(no_wake_up_is_lost) {
    enum { ROUNDS = 300 };
    Pipe other = new_pipe(), back = new_pipe();
    pid_t child = FORK({
        for (size_t i = 0; i < ROUNDS * COUNT(ways); i++) {
            send_byte(i % 3 ? other.writer : p.writer);
            await_byte(back.reader);
        }
    });
    EACH(way, ways)
        for (int i = 0; i < ROUNDS; i++) {
            await_byte((*way)(p.reader, other.reader, NULL, NULL));
            send_byte(back.writer);
        }
    EQUAL(reap(child), 0);
}

FOR_BOTH_KINDS(a_timeout_passes_in_full) {
    int other = new_pipe().reader;
    EACH(way, ways) {
        long start = nanoseconds_now();
        EQUAL((*way)(p.reader, other, &(struct timespec){0, 2500000}, NULL), 0);
        CHECK(nanoseconds_now() - start >= 2500000);
        EQUAL((*way)(p.reader, other, &(struct timespec){0}, NULL), 0);
        FAILS((*way)(p.reader, other, &(struct timespec){0, -1}, NULL), EINVAL);
    }
}

FOR_BOTH_KINDS(a_handler_interrupts_despite_sa_restart) {
    int other = new_pipe().reader;
    handle(SIGALRM, do_nothing, SA_RESTART);
    tick_every(2000);
    EACH(way, ways) {
        struct timespec time = {1000, 0};
        FAILS((*way)(p.reader, other, &time, NULL), EINTR);
        CHECK(*way == by_epoll ? time.tv_sec == 1000 : time.tv_sec > 0 && time.tv_sec < 1000);
    }
}

static volatile int handled;

static void count_signal(int number) {
    handled += number == SIGUSR1;
}

FOR_BOTH_KINDS(the_mask_lasts_for_the_wait) {
    int other = new_pipe().reader;
    sigset_t none, blocked;
    sigemptyset(&none);
    handle(SIGUSR1, count_signal, SA_RESTART);
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGUSR1);
    sigprocmask(SIG_BLOCK, &blocked, NULL);
    EACH(way, ways) {
        handled = 0;
        raise(SIGUSR1);
        send_byte(p.writer);
        EQUAL((*way)(p.reader, other, NULL, &none), p.reader); // a ready file comes first
        EQUAL(handled, 0);
        await_byte(p.reader);
        FAILS((*way)(p.reader, other, NULL, &none), EINTR);
        EQUAL(handled, 1);
        sigprocmask(SIG_BLOCK, NULL, &blocked);
        CHECK(sigismember(&blocked, SIGUSR1));
    }
    raise(SIGUSR1);
    FAILS(by_poll(p.reader, other, &(struct timespec){0}, &none), EINTR);
    EQUAL(handled, 2);
}

FOR_BOTH_KINDS(events_follow_the_state) {
    EQUAL(events_of(p.reader), 0);
    EQUAL(events_of(p.writer), POLLOUT);
    SUCCEEDS(fcntl(p.writer, F_SETFL, O_NONBLOCK));
    while (write(p.writer, buffer, sizeof buffer) > 0)
        continue;
    EQUAL(events_of(p.reader), POLLIN);
    EQUAL(events_of(p.writer), 0);
    pid_t child = FORK(nap(), SUCCEEDS(read(p.reader, buffer, PAGE)));
    EQUAL(poll(&(struct pollfd){p.writer, POLLOUT, 0}, 1, -1), 1);
    EQUAL(reap(child), 0);
    close(p.writer);
    EQUAL(events_of(p.reader), POLLIN | POLLHUP);
    SUCCEEDS(read(p.reader, buffer, sizeof buffer));
    EQUAL(events_of(p.reader), POLLHUP);

    // A hang-up is no exceptional condition.
    fd_set set = {0};
    FD_SET(p.reader, &set);
    EQUAL(select(p.reader + 1, NULL, NULL, &set, &(struct timeval){0, 2000}), 0);
    CHECK(!FD_ISSET(p.reader, &set));
}

CASE(odd_entries) {
    Pipe p = new_pipe();
    struct pollfd entries[] = {{-5, POLLIN, 7},
                               {99, 0, 0},
                               {p.writer, 0, 0},
                               {open("/dev/null", O_RDONLY), POLLIN, 0},
                               {open(".", O_RDONLY), POLLIN, 0}};
    close(p.reader);
    EQUAL(poll(entries, COUNT(entries), -1), 4);
    static const int expected[] = {0, POLLNVAL, POLLERR, POLLIN, POLLIN};
    for (size_t i = 0; i < COUNT(entries); i++)
        EQUAL(entries[i].revents, expected[i]);
    FAILS(poll(unmapped, 1, 0), EFAULT);
    FAILS(poll(entries, UINT32_MAX, 0), EINVAL);
    EQUAL(poll(NULL, 0, 1), 0);

    fd_set readers = {0}, writers = {0};
    FD_SET(entries[3].fd, &readers);
    FD_SET(entries[3].fd, &writers);
    EQUAL(select(FD_SETSIZE, &readers, &writers, NULL, NULL), 2);
    FD_SET(40, &readers);
    FAILS(select(41, &readers, NULL, NULL, NULL), EBADF);
    EQUAL(select(40, &readers, NULL, NULL, NULL), 1);
    FAILS(select(-1, NULL, NULL, NULL, NULL), EINVAL);
    FAILS(select(1, unmapped, NULL, NULL, NULL), EFAULT);
}

ROLE(more_files_than_an_fd_set_holds) {
    enum { FILES = 3000, WORDS = 64 };
    static struct pollfd entries[FILES];
    static struct epoll_event events[FILES];
    uint64_t bits[WORDS] = {0};
    int set = epoll_create1(0);
    EACH(entry, entries) {
        *entry = (struct pollfd){eventfd((entry - entries) % 2, 0), POLLIN, 0};
        control(set, EPOLL_CTL_ADD, entry->fd, EPOLLIN);
        bits[entry->fd / 64] |= UINT64_C(1) << entry->fd % 64;
    }
    EQUAL(poll(entries, FILES, -1), FILES / 2);
    EQUAL(select(64 * WORDS, (fd_set *)bits, NULL, NULL, NULL), FILES / 2);
    EQUAL(epoll_wait(set, events, FILES, -1), FILES / 2);
    EACH(entry, entries) {
        EQUAL(entry->revents, (entry - entries) % 2 ? POLLIN : 0);
        EQUAL(bits[entry->fd / 64] >> entry->fd % 64 & 1, (entry - entries) % 2);
    }
}

FOR_BOTH_KINDS(level_edge_and_one_shot) {
    int level = epoll_of(p.reader, EPOLLIN), edge = epoll_of(p.reader, EPOLLIN | EPOLLET);
    int once = epoll_of(p.reader, EPOLLIN | EPOLLONESHOT);
    for (int round = 0; round < 2; round++) {
        send_byte(p.writer);
        for (int again = 0; again < 2; again++) {
            EQUAL(event_in(level, p.reader, 0), EPOLLIN);
            EQUAL(event_in(edge, p.reader, 0), again ? 0 : EPOLLIN);
            EQUAL(event_in(once, p.reader, 0), again || round ? 0 : EPOLLIN);
        }
    }
    control(once, EPOLL_CTL_MOD, p.reader, EPOLLIN | EPOLLONESHOT);
    EQUAL(event_in(once, p.reader, 0), EPOLLIN);
    send_byte(p.writer);
    FAILS(epoll_wait(edge, unmapped, 1, 0), EFAULT);
    EQUAL(event_in(edge, p.reader, 0), EPOLLIN);
    EQUAL(read(p.reader, buffer, 9), 3);
    EQUAL(event_in(level, p.reader, 0), 0);
    close(p.writer);
    EQUAL(event_in(edge, p.reader, 0), EPOLLHUP);
    EQUAL(event_in(once, p.reader, 0), 0);
}

FOR_BOTH_KINDS(an_entry_lasts_as_long_as_its_file) {
    int set = epoll_of(p.reader, EPOLLIN), copy = dup(p.reader);
    send_byte(p.writer);
    control(set, EPOLL_CTL_ADD, copy, EPOLLIN);
    EQUAL(epoll_wait(set, (struct epoll_event[3]){0}, 3, 0), 2);
    IN_CHILD(control(set, EPOLL_CTL_DEL, copy, 0));
    SUCCEEDS(dup2(eventfd(0, 0), p.reader));
    control(set, EPOLL_CTL_ADD, p.reader, EPOLLIN);
    EQUAL(event_in(set, p.reader, 0), EPOLLIN);
    close(copy);
    EQUAL(event_in(set, p.reader, 0), 0);
    SUCCEEDS(eventfd_write(p.reader, 1));
    EQUAL(event_in(set, p.reader, 0), EPOLLIN);
}

FOR_BOTH_KINDS(all_waiters_see_a_file_that_is_added) {
    int set = epoll_create1(0);
    pid_t children[3];
    EACH(child, children)
        *child = FORK(EQUAL(event_in(set, p.reader, -1), EPOLLIN));
    send_byte(p.writer);
    nap();
    control(set, EPOLL_CTL_ADD, p.reader, EPOLLIN);
    EACH(child, children)
        EQUAL(reap(*child), 0);
}

// Only the first entry to become ready wakes an epoll's waiters.
CASE(several_waiters_each_get_an_edge) {
    static const uint32_t modes[] = {EPOLLET, EPOLLONESHOT};
    EACH(mode, modes) {
        Pipe pipes[] = {new_pipe(), new_pipe(), new_pipe()};
        int set = epoll_create1(0);
        EACH(p, pipes)
            control(set, EPOLL_CTL_ADD, p->reader, EPOLLIN | *mode);
        pid_t children[COUNT(pipes)];
        EACH(child, children)
            *child = FORK(EQUAL(epoll_wait(set, &(struct epoll_event){0}, 1, -1), 1));
        nap();
        send_byte(pipes[0].writer);
        send_byte(pipes[1].writer);
        nap();
        send_byte(pipes[2].writer);
        EACH(child, children)
            EQUAL(reap(*child), 0);
    }
}

CASE(a_wait_outlasts_events_that_others_take) {
    Pipe p = new_pipe();
    int other = new_pipe().reader;
    EACH(way, ways) {
        pid_t child = FORK(EQUAL((*way)(p.reader, other, NULL, NULL), p.reader));
        for (int i = 0; i < 3; i++) {
            nap();
            send_byte(p.writer);
            await_byte(p.reader);
        }
        send_byte(p.writer);
        EQUAL(reap(child), 0);
        await_byte(p.reader);
    }
}

SANDBOX_CASE(only_so_many_entries_share_a_number) {
    int set = epoll_create1(0), number = dup(set);
    for (int i = 0; i < 256; i++)
        control(set, EPOLL_CTL_ADD, dup2(eventfd(0, 0), number), EPOLLIN);
    int last = eventfd(0, 0);
    SUCCEEDS(dup2(last, number));
    FAILS(epoll_ctl(set, EPOLL_CTL_ADD, number, &(struct epoll_event){0}), ENOSPC);
    control(set, EPOLL_CTL_ADD, last, EPOLLIN);
}

CASE(no_ready_file_starves) {
    int writers[] = {new_pipe().writer, new_pipe().writer, new_fifo().writer};
    int set = epoll_create1(0), seen = 0;
    EACH(writer, writers)
        control(set, EPOLL_CTL_ADD, *writer, EPOLLOUT);
    for (int i = 0; i < 4; i++) {
        struct epoll_event event;
        EQUAL(epoll_wait(set, &event, 1, -1), 1);
        seen |= 1 << ~event.data.u64;
    }
    EQUAL(__builtin_popcount(seen), COUNT(writers));
}

CASE(a_peer_that_stops_sending) {
    int pair[2];
    SUCCEEDS(socketpair(AF_UNIX, SOCK_STREAM, 0, pair));
    int set = epoll_of(pair[0], EPOLLRDHUP);
    send_byte(pair[1]);
    EQUAL(event_in(set, pair[0], 0), 0);
    SUCCEEDS(shutdown(pair[1], SHUT_WR));
    EQUAL(event_in(set, pair[0], -1), EPOLLRDHUP);
}

CASE(what_epoll_refuses) {
    Pipe p = new_pipe();
    int set = epoll_of(p.reader, EPOLLIN);
    struct epoll_event event = {EPOLLIN, {0}};
    FAILS(epoll_create1(1), EINVAL);
    FAILS(epoll_ctl(set, EPOLL_CTL_ADD, p.reader, &event), EEXIST);
    FAILS(epoll_ctl(set, EPOLL_CTL_MOD, p.writer, &event), ENOENT);
    FAILS(epoll_ctl(set, EPOLL_CTL_DEL, p.writer, NULL), ENOENT);
    FAILS(epoll_ctl(set, 99, p.writer, &event), EINVAL);
    FAILS(epoll_ctl(set, EPOLL_CTL_ADD, set, &event), EINVAL);
    FAILS(epoll_ctl(p.reader, EPOLL_CTL_ADD, p.writer, &event), EINVAL);
    FAILS(epoll_ctl(set, EPOLL_CTL_ADD, 99, &event), EBADF);
    FAILS(epoll_ctl(set, EPOLL_CTL_ADD, p.writer, unmapped), EFAULT);
    FAILS(epoll_ctl(set, EPOLL_CTL_ADD, open(command_line[0], O_RDONLY), &event), EPERM);
    FAILS(epoll_ctl(set, EPOLL_CTL_ADD, open("/dev/null", O_RDONLY), &event), EPERM);
    FAILS(epoll_wait(set, &event, 0, 0), EINVAL);
    FAILS(epoll_wait(p.reader, &event, 1, 0), EINVAL);
    FAILS(read(set, buffer, 8), EINVAL);
    if (IS_SANDBOXED)
        FAILS(epoll_ctl(set, EPOLL_CTL_ADD, epoll_create1(0), &event), ELOOP);
}

FOR_BOTH_KINDS(a_killed_waiter_lets_go_of_its_files) {
    Pipe own = new_pipe();
    EACH(way, ways) {
        pid_t child = FORK((*way)(p.reader, own.reader, NULL, NULL));
        nap();
        SUCCEEDS(kill(child, SIGKILL));
        EQUAL(reap(child), 128 + SIGKILL);
    }
    close(p.reader);
    close(own.reader);
    EQUAL(events_of(p.writer), POLLOUT | POLLERR);
    EQUAL(events_of(own.writer), POLLOUT | POLLERR);
}

// Ends with files of the host's in use, for hosts/many_files.c to see them closed.
ROLE(leave_waiters_behind) {
    int timer = timerfd_create(CLOCK_MONOTONIC, 0), set = epoll_of(timer, EPOLLIN);
    control(set, EPOLL_CTL_ADD, dup(timer), EPOLLIN);
    EACH(way, ways) {
        FORK((*way)(timer, new_pipe().reader, NULL, NULL));
    }
    nap();
}

// The host keeps its standard input open, so closing it tells the host's epoll nothing.
ROLE(a_closed_stream_leaves_the_set) {
    int set = epoll_of(0, EPOLLIN);
    EQUAL(event_in(set, 0, -1) & EPOLLIN, EPOLLIN);
    close(0);
    EQUAL(events_of(set), 0);
}

#ifdef SYS_select
CASE(the_older_select_writes_back_a_timeval) {
    fd_set set = {0};
    FD_SET(new_pipe().writer, &set);
    struct timeval time = {0, 1000 * 1000000};
    EQUAL(syscall(SYS_select, FD_SETSIZE, NULL, &set, NULL, &time), 1);
    CHECK(time.tv_sec > 0 && time.tv_sec <= 1000 && time.tv_usec < 1000000);
    FAILS(syscall(SYS_select, 0, NULL, NULL, NULL, &(struct timeval){0, -1}), EINVAL);
}
#endif
