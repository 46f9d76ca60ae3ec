// Socket pairs, and TCP on 127.0.0.1:$PORT. All but the SANDBOX_CASEs behave as on Linux.
#include "network.h"

#include <netdb.h>

typedef struct {
    int near, far;
} Link;

static Name server(void) {
    return name_of("127.0.0.1", setting("PORT", 0));
}

static Link new_pair(int type) {
    int ends[2];
    SUCCEEDS(socketpair(AF_UNIX, type, 0, ends));
    return (Link){ends[0], ends[1]};
}

static Link new_connection(void) {
    int listener = listening_on(server()), near = connected_to(server());
    int far = accept(listener, NULL, NULL);
    SUCCEEDS(far);
    SUCCEEDS(close(listener));
    return (Link){near, far};
}

// Two cases: one over a pair, and one over TCP.
#define STREAM_CASE(name)                                                                          \
    static void name(int near, int far);                                                           \
    CASE(name##_in_pair) {                                                                         \
        Link link = new_pair(SOCK_STREAM);                                                         \
        name(link.near, link.far);                                                                 \
    }                                                                                              \
    CASE(name##_in_tcp) {                                                                          \
        Link link = new_connection();                                                              \
        name(link.near, link.far);                                                                 \
    }                                                                                              \
    static void name(int near, int far)

enum { BULK = 16 << 20 };
static uint32_t bulk[BULK / sizeof(uint32_t)];

STREAM_CASE(bytes_go_both_ways) {
    struct stat status;
    SUCCEEDS(fstat(near, &status));
    CHECK(S_ISSOCK(status.st_mode));
    FAILS(lseek(near, 0, SEEK_SET), ESPIPE);
    EQUAL(read(far, bulk, 0), 0);
    FAILS(recv(far, bulk, 1, MSG_DONTWAIT), EAGAIN);
    EQUAL(events_on(far, POLLIN | POLLOUT, 0), POLLOUT);
    send_text(near, "ping");
    expect_text(far, "ping", MSG_PEEK);
    int waiting;
    SUCCEEDS(ioctl(far, FIONREAD, &waiting));
    EQUAL(waiting, 4);
    expect_text(far, "ping", 0);
    send_byte(far);
    await_byte(near);
    FAILS(send(near, (void *)1, 1, 0), EFAULT);
    SUCCEEDS(fcntl(far, F_SETFL, O_NONBLOCK));
    FAILS(read(far, bulk, 1), EAGAIN);
    EQUAL(fcntl(near, F_GETFL) & (O_ACCMODE | O_NONBLOCK), O_RDWR);
}

STREAM_CASE(large_messages_arrive_whole) {
    struct iovec parts[] = {{bulk, 5}, {NULL, 0}, {(char *)bulk + 5, BULK - 5}};
    struct msghdr message = {.msg_iov = parts, .msg_iovlen = COUNT(parts), .msg_flags = -1};
    pid_t child = FORK({
        for (size_t i = 0; i < COUNT(bulk); i++)
            bulk[i] = i;
        EQUAL(sendmsg(near, &(struct msghdr){.msg_iov = parts, .msg_iovlen = 3}, 0), BULK);
    });
    EQUAL(recvmsg(far, &message, MSG_WAITALL), BULK);
    EQUAL(message.msg_flags, 0);
    for (size_t i = 0; i < COUNT(bulk); i++)
        EQUAL(bulk[i], i);
    EQUAL(reap(child), 0);
}

STREAM_CASE(stopping_a_writer_loses_nothing) {
    pid_t child = FORK({
        SUCCEEDS(close(far));
        // Linux itself gives a short count here.
        for (long left = BULK, count; left > 0; left -= count) {
            count = write(near, bulk, left);
            CHECK(IS_SANDBOXED ? count == BULK : count > 0);
        }
    });
    SUCCEEDS(close(near));
    events_on(far, POLLIN, -1);
    SUCCEEDS(kill(child, SIGSTOP));
    EQUAL(waitpid(child, NULL, WUNTRACED), child);
    SUCCEEDS(kill(child, SIGCONT));
    long total = 0;
    for (long count; (count = read(far, bulk, BULK)); total += count)
        SUCCEEDS(count);
    EQUAL(total, BULK);
    EQUAL(reap(child), 0);
}

STREAM_CASE(shutdown_ends_one_direction) {
    send_text(near, "last");
    SUCCEEDS(shutdown(near, SHUT_WR));
    FAILS(shutdown(near, 3), EINVAL);
    EQUAL(events_on(far, POLLRDHUP, -1), POLLRDHUP);
    expect_text(far, "last", MSG_WAITALL);
    expect_text(far, "", 0);
    FAILS(send(near, "x", 1, MSG_NOSIGNAL), EPIPE);
    ENDS_WITH(128 + SIGPIPE, send_byte(near));
    send_text(far, "reply");
    expect_text(near, "reply", 0);
    SUCCEEDS(close(far));
    EQUAL(events_on(near, 0, -1), POLLHUP);
}

STREAM_CASE(signals_interrupt) {
    handle(SIGALRM, do_nothing, 0);
    tick_every(1000);
    FAILS(recv(far, bulk, 1, 0), EINTR);
    long count = send(near, bulk, BULK, 0);
    CHECK(count > 0 && count < BULK);
}

STREAM_CASE(timeouts_end_waits) {
    struct timeval time = {.tv_usec = 20000}, told;
    SUCCEEDS(setsockopt(far, SOL_SOCKET, SO_RCVTIMEO, &time, sizeof time));
    SUCCEEDS(getsockopt(far, SOL_SOCKET, SO_RCVTIMEO, &told, &(socklen_t){sizeof told}));
    EQUAL(told.tv_usec, time.tv_usec);
    FAILS(read(far, bulk, 1), EAGAIN);
    SUCCEEDS(setsockopt(near, SOL_SOCKET, SO_SNDTIMEO, &time, sizeof time));
    while (write(near, bulk, BULK) > 0)
        continue;
    EQUAL(errno, EAGAIN);
    time.tv_usec = 1000000;
    FAILS(setsockopt(far, SOL_SOCKET, SO_RCVTIMEO, &time, sizeof time), EDOM);
    FAILS(set_option(far, SOL_SOCKET, SO_RCVTIMEO, 1), EINVAL);
}

// Pairs

CASE(closed_pair_signals_only_if_nothing_was_sent) {
    Link link = new_pair(SOCK_STREAM);
    EQUAL(write(link.near, bulk, 0), 0);
    pid_t child = FORK({
        SUCCEEDS(close(link.far));
        long count = write(link.near, bulk, BULK);
        CHECK(count > 0 && count < BULK);
    });
    events_on(link.far, POLLIN, -1);
    SUCCEEDS(close(link.far));
    EQUAL(reap(child), 0);
    FAILS(send(link.near, bulk, 0, MSG_NOSIGNAL), EPIPE);
    ENDS_WITH(128 + SIGPIPE, write(link.near, bulk, 0));
}

static void check_messages(Link link) {
    send_text(link.near, "first");
    send_text(link.near, "");
    send_text(link.near, "second");
    send_text(link.near, "third");
    EQUAL(recv(link.far, NULL, 0, MSG_PEEK | MSG_TRUNC), 5);
    expect_text(link.far, "first", MSG_WAITALL);
    expect_text(link.far, "", 0);
    struct msghdr message = {.msg_iov = &(struct iovec){bulk, 2}, .msg_iovlen = 1};
    EQUAL(recvmsg(link.far, &message, 0), 2);
    EQUAL(message.msg_flags, MSG_TRUNC);
    FAILS(send(link.near, bulk, BULK, 0), EMSGSIZE);
    SUCCEEDS(close(link.near));
    expect_text(link.far, "third", 0);
}

CASE(datagram_pair) {
    Link link = new_pair(SOCK_DGRAM);
    check_messages(link);
    FAILS(recv(link.far, bulk, 1, MSG_DONTWAIT), EAGAIN);
    EQUAL(events_on(link.far, POLLIN, 0), 0);
    FAILS(write(link.far, "x", 1), ECONNREFUSED);
}

CASE(packet_pair) {
    Link link = new_pair(SOCK_SEQPACKET);
    check_messages(link);
    expect_text(link.far, "", 0);
    FAILS(write(link.far, "x", 1), EPIPE);
}

CASE(pair_describes_itself) {
    int end = new_pair(SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK).near;
    EQUAL(fcntl(end, F_GETFD), FD_CLOEXEC);
    FAILS(read(end, bulk, 1), EAGAIN);
    EQUAL(option(end, SOL_SOCKET, SO_TYPE), SOCK_SEQPACKET);
    EQUAL(option(end, SOL_SOCKET, SO_DOMAIN), AF_UNIX);
    EQUAL(option(end, SOL_SOCKET, SO_ERROR), 0);
    EQUAL(option(end, SOL_SOCKET, SO_PEERCRED), getpid());
    SUCCEEDS(set_option(end, SOL_SOCKET, SO_SNDBUF, 8192));
    EQUAL(option(end, SOL_SOCKET, SO_SNDBUF), 16384);
    EQUAL(peer_name(end).any.sa_family, AF_UNIX);
    FAILS(listen(end, 1), EINVAL);
    FAILS(socketpair(AF_UNIX, SOCK_STREAM, 0, NULL), EFAULT);
    FAILS(listen(new_pipe().reader, 1), ENOTSOCK);
    FAILS(listen(-1, 1), EBADF);
}

// TCP

CASE(connections_have_names) {
    int listener = listening_on(server()), near = connected_to(server());
    Name name = {.v6 = {0}};
    socklen_t size = sizeof name;
    int far = accept4(listener, &name.any, &size, SOCK_NONBLOCK | SOCK_CLOEXEC);
    EQUAL(size, sizeof name.v4);
    CHECK(is_same(name, own_name(near)) && is_same(peer_name(near), server()));
    EQUAL(fcntl(far, F_GETFD), FD_CLOEXEC);
    FAILS(read(far, bulk, 1), EAGAIN);
    name.v4.sin_port = 0;
    size = sizeof name.any.sa_family;
    SUCCEEDS(getsockname(far, &name.any, &size));
    CHECK(size == sizeof name.v4 && name.v4.sin_port == 0);
    FAILS(connect_to(near, server()), EISCONN);
    FAILS(accept(near, NULL, NULL), EINVAL);
    EQUAL(option(listener, SOL_SOCKET, SO_ACCEPTCONN), 1);
    SUCCEEDS(set_option(near, IPPROTO_TCP, TCP_NODELAY, 1));
    EQUAL(option(near, IPPROTO_TCP, TCP_NODELAY), 1);
}

CASE(connecting_reports_its_outcome) {
    FAILS(connect_to(socket_for(server(), SOCK_STREAM), server()), ECONNREFUSED);
    int refused = socket_for(server(), SOCK_STREAM | SOCK_NONBLOCK);
    FAILS(connect_to(refused, server()), EINPROGRESS);
    CHECK(events_on(refused, POLLOUT, -1) & POLLERR);
    EQUAL(option(refused, SOL_SOCKET, SO_ERROR), ECONNREFUSED);
}

// While the listener's queue is full, an attempt to connect stays in progress.
CASE(interrupted_connect_carries_on) {
    int listener = listening_on(server()), late = socket_for(server(), SOCK_STREAM);
    SUCCEEDS(listen(listener, 0));
    connected_to(server());
    events_on(listener, POLLIN, -1);
    handle(SIGALRM, do_nothing, 0);
    tick_every(1000);
    FAILS(connect_to(late, server()), EINTR);
    SUCCEEDS(fcntl(late, F_SETFL, O_NONBLOCK));
    FAILS(connect_to(late, server()), EALREADY);
    SUCCEEDS(fcntl(late, F_SETFL, 0));
    SUCCEEDS(accept(listener, NULL, NULL));
    handle(SIGALRM, do_nothing, SA_RESTART);
    tick_every(100000);
    SUCCEEDS(connect_to(late, server()));
    SUCCEEDS(accept(listener, NULL, NULL));
    handle(SIGALRM, do_nothing, 0);
    FAILS(accept(listener, NULL, NULL), EINTR);
}

static void *fail_to_accept(void *listener) {
    FAILS(accept(*(int *)listener, NULL, NULL), EINVAL);
    return NULL;
}

CASE(shutdown_wakes_accept) {
    int listener = listening_on(server());
    pthread_t thread = start_thread(fail_to_accept, &listener);
    nap();
    SUCCEEDS(shutdown(listener, SHUT_RDWR));
    join_thread(thread);
}

CASE(getaddrinfo_finds_routes) {
    struct addrinfo hints = {.ai_flags = AI_ADDRCONFIG, .ai_socktype = SOCK_STREAM}, *list;
    EQUAL(getaddrinfo("127.0.0.1", getenv("PORT"), &hints, &list), 0);
    listening_on(server());
    SUCCEEDS(connect(socket(list->ai_family, SOCK_STREAM, 0), list->ai_addr, list->ai_addrlen));
}

SANDBOX_CASE(accept_keeps_what_it_has_no_number_for) {
    int listener = listening_on(server()), near = connected_to(server()), last = -1;
    send_text(near, "kept");
    for (int copy; (copy = dup(near)) >= 0;)
        last = copy;
    FAILS(accept(listener, NULL, NULL), EMFILE);
    SUCCEEDS(close(last));
    expect_text(accept(listener, NULL, NULL), "kept", 0);
}

ROLE(print_free_port) {
    printf("%d\n", ntohs(own_name(listening_on(name_of("127.0.0.1", 0))).v4.sin_port));
    exit(0);
}
